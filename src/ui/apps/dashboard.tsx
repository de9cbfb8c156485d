import { type ReactElement, useCallback, useReducer } from 'react';
import type { SessionHandle } from '../../engine/protocol/control.js';
import { Dashboard } from '../components/dashboard.js';
import { useBell } from '../hooks/use-bell.js';
import { useControls } from '../hooks/use-controls.js';
import { type Departure, useLeaving } from '../hooks/use-leaving.js';
import { useSessionData } from '../hooks/use-session-data.js';
import { useKeys, useTerminal, useTerminalEvent } from '../hooks/use-terminal.js';
import { BINDINGS } from '../keys/bindings.js';
import { hintsFor } from '../keys/dispatch.js';
import { layoutOf } from '../layout/layout.js';
import { reduce } from '../reducers/dashboard.js';
import { type DashboardOptions, initialView } from '../state/view.js';
import { mount } from '../terminal/mount.js';
import type { Terminal } from '../terminal/terminal.js';

/** Shows a session until it ends or the user leaves. It needs a terminal, and gives it back as it was. */
export function openDashboard(
  session: SessionHandle,
  options: DashboardOptions,
  terminal?: Terminal,
): Promise<Departure> {
  return mount(<App session={session} options={options} />, terminal);
}

function App({ session, options }: { session: SessionHandle; options: DashboardOptions }): ReactElement {
  const terminal = useTerminal();
  const [view, dispatch] = useReducer(reduce, terminal, ({ size, theme }) => initialView(options, size, theme.ascii));
  const onMeasure = useCallback((scrollRows: number) => dispatch({ type: 'data', data: { scrollRows } }), []);

  useKeys((key) => dispatch({ type: 'key', key }));
  useTerminalEvent('paste', (text) => dispatch({ type: 'paste', text }));
  useTerminalEvent('resize', () => dispatch({ type: 'data', data: { size: terminal.size } }));
  const feeds = useSessionData(session, view, dispatch);
  useControls(session, view, dispatch, feeds);
  useBell(view.snapshot);
  useLeaving(view, dispatch);

  return (
    <Dashboard view={view} layout={layoutOf(view)} bindings={BINDINGS} hints={hintsFor(view)} onMeasure={onMeasure} />
  );
}
