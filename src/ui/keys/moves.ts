import { type LogChange, type LogView, undoLog } from '../logs/actions.js';
import { PANES } from '../panes/all.js';
import { logChange, logView } from '../panes/log.js';
import { scrollTo } from '../panes/pane.js';
import { helpOf } from '../screens/help.js';
import { detailOf, focusedSize, type Layout, layoutOf, sizeOf } from '../screens/layout.js';
import type { StateChange } from '../state/store.js';
import { INITIAL_UI, isLoaded, PANE_NAMES, sampleNoun, type UiState, type View } from '../state/view.js';

const WAITING: StateChange = { refusal: 'The engine has not answered yet.' };

/** Scrolls the help or the details, or moves in the focused pane. The step may depend on the rows shown. */
export function move(view: View, layout: Layout, stepOf: (rows: number) => number): StateChange {
  const { helpRow, detailRow, focus } = view.ui;
  if (helpRow !== null) {
    const rows = layout.bodyRows - 1;
    return { ui: { helpRow: scrollTo(helpRow, stepOf(rows), helpOf(view).lines.length, rows) } };
  }
  if (!isLoaded(view)) return WAITING;
  const detail = sizeOf(layout, 'detail');
  if (detailRow !== null && detail !== null) {
    const total = detailOf(view, detail.columns).lines.length;
    if (total <= detail.rows) return { refusal: 'There is nothing more to read. Press → for the next one.' };
    return { ui: { detailRow: scrollTo(detailRow, stepOf(detail.rows), total, detail.rows) } };
  }
  const size = focusedSize(view, layout);
  return PANES[focus].move(view, size, stepOf(size.rows));
}

export function sideways(view: View, layout: Layout, direction: number): StateChange {
  const { helpRow, detailRow, focus } = view.ui;
  if (helpRow !== null) return { refusal: 'Press Esc to leave the help first.' };
  if (!isLoaded(view)) return WAITING;
  const size = focusedSize(view, layout);
  if (detailRow === null)
    return PANES[focus].sideways?.(view, size, direction) ?? { refusal: 'Nothing in this pane moves sideways.' };
  const change = PANES[focus].move(view, size, direction);
  return { ...change, ui: { ...withItsWorker(view, change.ui), detailRow: 0 } };
}

export function openDetail(view: View, layout: Layout): StateChange {
  const { focus, helpRow, detailRow } = view.ui;
  if (helpRow !== null) return { ui: { helpRow: null } };
  if (!isLoaded(view)) return WAITING;
  if (!PANES[focus].detail)
    return { refusal: `Enter shows the details of a ${sampleNoun(view)}, a GPU or a worker. Press 1, 2 or 3.` };
  // No step selects the first, where nothing is selected. A lone worker refuses a step, but has details.
  const chosen = focus === 'workers' ? {} : PANES[focus].move(view, focusedSize(view, layout), 0);
  return chosen.refusal ? chosen : { ui: { ...withItsWorker(view, chosen.ui), detailRow: detailRow ?? 0 } };
}

/** While a sample's details are open, keys such as `p` act on that sample's worker. */
function withItsWorker({ snapshot }: View, ui: StateChange['ui']): StateChange['ui'] {
  const selected = snapshot?.workers.findIndex(({ id }) => id === ui?.sample?.row.worker) ?? -1;
  return selected < 0 ? ui : { ...ui, selected };
}

export function focusPane(view: View, index: number): StateChange {
  const { options, ui } = view;
  const focus = PANE_NAMES.at(index % PANE_NAMES.length) ?? ui.focus;
  if (options.pane !== null && focus !== options.pane)
    return { refusal: `This dashboard shows only the ${options.pane} pane. For the others, attach without --pane.` };
  // A selection that is out of sight must not take a key.
  return { ui: { focus, helpRow: null, detailRow: null, sample: focus === ui.focus ? ui.sample : null } };
}

/** Gives the log the focus, and acts on it there. */
export function inLog(view: View, act: (log: LogView) => LogChange): StateChange {
  const focused = focusPane(view, PANE_NAMES.indexOf('log'));
  if (focused.refusal) return focused;
  const there = { ...view, ui: { ...view.ui, ...focused.ui } };
  const change = logChange(act(logView(there, focusedSize(there, layoutOf(there)))));
  return change.refusal ? change : { ui: { ...focused.ui, ...change.ui } };
}

export function zoom({ options }: View): StateChange {
  return options.pane === null
    ? { ui: { zoomed: true, helpRow: null } }
    : { refusal: 'This pane has the whole screen.' };
}

export function isFollowing({ ui }: View): boolean {
  return ui.log.position === null && ui.sample === null && ui.cursorS === null && ui.stageRow === null;
}

export function follow({ ui }: View): StateChange {
  const detailRow = ui.focus === 'queue' ? null : ui.detailRow;
  return {
    ui: { log: { ...ui.log, position: null, column: 0 }, sample: null, cursorS: null, stageRow: null, detailRow },
  };
}

/** Undoes one thing, the latest first. */
export function back(view: View, layout: Layout): StateChange {
  const { ui, options } = view;
  const undone = ui.focus === 'log' ? undoLog(logView(view, focusedSize(view, layout))) : null;
  const steps: (Partial<UiState> | false | undefined)[] = [
    ui.helpRow !== null && { helpRow: null },
    ui.detailRow !== null && { detailRow: null },
    undone !== null && logChange(undone).ui,
    ui.cursorS !== null && { cursorS: null },
    ui.zoomed && { zoomed: false },
  ];
  return { ui: steps.find(Boolean) || { focus: options.pane ?? INITIAL_UI.focus, sample: null } };
}
