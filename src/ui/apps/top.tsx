import { useApp } from 'ink';
import { type ReactElement, useCallback, useEffect, useReducer } from 'react';
import { Top, TopPage } from '../components/top/top.js';
import { useRequests } from '../hooks/use-requests.js';
import { useKeys, useTerminal, useTerminalEvent } from '../hooks/use-terminal.js';
import { useNoticeExpiry } from '../hooks/use-timers.js';
import { TOP_BINDINGS } from '../keys/top/bindings.js';
import { topHintsFor } from '../keys/top/dispatch.js';
import { topLayoutOf } from '../layout/top-layout.js';
import { reduceTop } from '../reducers/top.js';
import { type MachineView, NO_READING } from '../state/machine.js';
import type { Notice } from '../state/prompt.js';
import { INITIAL_TOP_UI, initialTopView, type TopExit, type TopRequest, type TopUi } from '../state/top.js';
import { mount, renderOnce } from '../terminal/mount.js';
import type { Terminal } from '../terminal/terminal.js';
import type { Theme } from '../terminal/theme.js';

/** The machine as `top` sees and controls it. */
export interface TopSource {
  /** Returns a function that ends the subscription. */
  subscribe(onView: (machine: MachineView) => void): () => void;
  /** Resolves with a sentence for the user. */
  perform(request: TopRequest): Promise<string>;
}

/** What `top` starts with when the user comes back to it. */
export interface TopStart {
  ui?: TopUi;
  notice?: Notice | null;
}

/** Shows the machine until the user quits or chooses a session. */
export function openTop(
  source: TopSource,
  start: TopStart,
  terminal?: Terminal,
): Promise<{ exit: TopExit; ui?: TopUi }> {
  return mount(<App source={source} start={start} />, terminal);
}

/** Returns one reading as text. It has no cursor. */
export function renderTopPage(machine: MachineView, columns: number, theme: Theme): string {
  const ui = { ...INITIAL_TOP_UI, selection: { key: '', index: 0 } };
  return renderOnce(
    <TopPage view={initialTopView(machine, { columns, rows: Infinity }, theme.ascii, ui)} />,
    columns,
    theme,
  );
}

function App({ source, start }: { source: TopSource; start: TopStart }): ReactElement {
  const { exit } = useApp();
  const terminal = useTerminal();
  const [view, dispatch] = useReducer(reduceTop, start, ({ ui, notice = null }) => ({
    ...initialTopView(NO_READING, terminal.size, terminal.theme.ascii, ui),
    notice,
  }));
  const onMeasure = useCallback((scrollRows: number) => dispatch({ type: 'data', data: { scrollRows } }), []);

  useKeys((key) => dispatch({ type: 'key', key }));
  useTerminalEvent('paste', (text) => dispatch({ type: 'paste', text }));
  useTerminalEvent('resize', () => dispatch({ type: 'data', data: { size: terminal.size } }));
  useTerminalEvent('lost', () => exit({ exit: 'quit' }));
  useEffect(() => source.subscribe((machine) => dispatch({ type: 'reading', machine })), [source]);
  useRequests(
    view.requests,
    (request) => source.perform(request),
    (request, notice) => dispatch({ type: 'request-ended', request, notice }),
  );
  useNoticeExpiry(view.notice, () => dispatch({ type: 'data', data: { notice: null } }));
  useEffect(() => {
    if (view.exit !== null) exit({ exit: view.exit, ui: view.ui });
  }, [view.exit, view.ui, exit]);

  return (
    <Top
      view={view}
      layout={topLayoutOf(view)}
      bindings={TOP_BINDINGS}
      hints={topHintsFor(view)}
      onMeasure={onMeasure}
    />
  );
}
