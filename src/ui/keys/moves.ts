import { paneOf } from '../components/panes/all.js';
import { focusedSize, layoutOf } from '../layout/layout.js';
import { type LogChange, type LogView, undoLog } from '../logs/actions.js';
import { usesGpu } from '../state/cursor.js';
import { placeOf } from '../state/layout.js';
import { logChange, logView } from '../state/log.js';
import {
  type Change,
  homePane,
  isLoaded,
  PANE_NAMES,
  sampleNoun,
  selectedWorker,
  type UiState,
  type View,
} from '../state/view.js';
import { scrollTo } from '../text/scroll.js';

const WAITING: Change = { refusal: 'The engine has not answered yet.' };

/** Scrolls the help or the details, or moves in the focused pane. The step may depend on the rows shown. */
export function move(view: View, stepOf: (rows: number) => number): Change {
  const { helpRow, detailRow, focus } = view.ui;
  const layout = layoutOf(view);
  const scroll = (from: number, rows: number): number => scrollTo(from, stepOf(rows), view.scrollRows, rows);
  if (helpRow !== null) return { ui: { helpRow: scroll(helpRow, layout.bodyRows - 1) } };
  if (!isLoaded(view)) return WAITING;
  const detail = placeOf(layout, 'detail');
  if (detailRow !== null && detail !== undefined) {
    if (view.scrollRows <= detail.rows) return { refusal: 'There is nothing more to read. Press → for the next one.' };
    return { ui: { detailRow: scroll(detailRow, detail.rows) } };
  }
  const size = focusedSize(view);
  return paneOf(view, focus).move?.(view, size, stepOf(size.rows)) ?? { refusal: 'Nothing in this pane scrolls.' };
}

export function sideways(view: View, direction: number): Change {
  const { helpRow, detailRow, focus } = view.ui;
  if (helpRow !== null) return { refusal: 'Press Esc to leave the help first.' };
  if (!isLoaded(view)) return WAITING;
  const size = focusedSize(view);
  if (detailRow === null)
    return paneOf(view, focus).sideways?.(view, size, direction) ?? { refusal: '← and → do nothing in this pane.' };
  const change = paneOf(view, focus).move?.(view, size, direction);
  return { ...change, ui: { ...change?.ui, detailRow: 0 } };
}

export function openDetail(view: View): Change {
  const { focus, helpRow, detailRow } = view.ui;
  if (helpRow !== null) return { ui: { helpRow: null } };
  if (!isLoaded(view)) return WAITING;
  if (!paneOf(view, focus).detail)
    return { refusal: `Enter shows the details of a ${sampleNoun(view)}, a GPU or a worker. Press 1, 2 or 3.` };
  // A step of 0 selects the first item if none is selected. The workers skip it, since a lone worker refuses a move.
  const chosen = focus === 'workers' ? {} : paneOf(view, focus).move?.(view, focusedSize(view), 0);
  return chosen?.refusal ? chosen : { ui: { ...chosen?.ui, detailRow: detailRow ?? 0 } };
}

export function focusPane(view: View, index: number): Change {
  const { options, ui, snapshot } = view;
  const focus = PANE_NAMES.at(index % PANE_NAMES.length) ?? ui.focus;
  if (options.pane !== null && focus !== options.pane)
    return { refusal: `This dashboard shows only the ${options.pane} pane. For the others, attach without --pane.` };
  if (focus === ui.focus) return { ui: { helpRow: null, detailRow: null } };
  // The cursor enters the GPUs on the selected worker's, so that passing through them selects no other worker.
  const worker = selectedWorker(view);
  const gpu = snapshot?.gpus.findIndex((each) => worker !== undefined && usesGpu(worker, each)) ?? -1;
  return { ui: { focus, helpRow: null, detailRow: null, sample: null, gpu: gpu < 0 ? ui.gpu : gpu } };
}

/** Gives the log the focus, and acts on it there. */
export function inLog(view: View, act: (log: LogView) => LogChange): Change {
  const focused = focusPane(view, PANE_NAMES.indexOf('log'));
  if (focused.refusal) return focused;
  const there = { ...view, ui: { ...view.ui, ...focused.ui } };
  const change = logChange(act(logView(there, focusedSize(there))));
  return change.refusal ? change : { ui: { ...focused.ui, ...change.ui } };
}

export function zoom({ options }: View): Change {
  return options.pane === null
    ? { ui: { zoomed: true, helpRow: null } }
    : { refusal: 'This pane has the whole screen.' };
}

export function isFollowing({ ui }: View): boolean {
  return (
    ui.log.position === null && ui.sample === null && ui.job === null && ui.cursorS === null && ui.stageRow === null
  );
}

export function follow({ ui }: View): Change {
  const detailRow = ui.focus === 'queue' ? null : ui.detailRow;
  return {
    ui: {
      log: { ...ui.log, position: null, column: 0 },
      sample: null,
      job: null,
      cursorS: null,
      stageRow: null,
      detailRow,
    },
  };
}

/** Undoes one thing, the latest first. */
export function back(view: View): Change {
  const { ui } = view;
  const undone = ui.focus === 'log' ? undoLog(logView(view, focusedSize(view))) : null;
  const steps: (Partial<UiState> | false | undefined)[] = [
    ui.helpRow !== null && { helpRow: null },
    ui.detailRow !== null && { detailRow: null },
    undone !== null && logChange(undone).ui,
    ui.cursorS !== null && { cursorS: null },
    ui.zoomed && { zoomed: false },
  ];
  return { ui: steps.find(Boolean) || { focus: homePane(view), sample: null, job: null } };
}
