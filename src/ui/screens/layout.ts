import { hasEnded } from '../../engine/protocol/snapshot.js';
import { arrange, type Box, type Stack, yieldRows } from '../layout/arrange.js';
import { isWide } from '../layout/shape.js';
import { PANES } from '../panes/all.js';
import { header } from '../panes/header.js';
import type { PaneContent } from '../panes/pane.js';
import type { QueryRequest } from '../state/query-cache.js';
import { isLoaded, type LoadedView, type Size, type View } from '../state/view.js';
import type { Line } from '../widgets/line.js';
import { sentences } from './sentences.js';

/** How the screen is divided, which also bounds scrolling and decides what the engine is asked. */
export interface Layout {
  top: Line[];
  /** The rows above the keys. */
  notices: Line[];
  bodyRows: number;
  stacks: Stack[];
}

export function layoutOf(view: View): Layout {
  const rows = Math.max(0, view.size.rows - 2);
  // The wide layout keeps a row for notices, since the charts would be drawn again to make one.
  const keptRows = Number(isWide(view.size));
  const said = sentences(view);
  const notices = (said.length < keptRows ? [[]] : said).slice(0, rows);
  const top = isLoaded(view) ? header(view).slice(0, rows - notices.length) : [];
  const bodyRows = rows - top.length - notices.length;
  if (!isLoaded(view) || bodyRows === 0) return { top, notices, bodyRows, stacks: [] };
  const owed = notices.length - keptRows;
  return { top, notices, bodyRows, stacks: arrange(view, bodyRows + owed).map((stack) => yieldRows(stack, owed)) };
}

/** The room in a box, without its border; `null` if it is not on the screen. */
export function sizeOf({ stacks }: Layout, name: Box['name']): Size | null {
  for (const { columns, boxes } of stacks)
    for (const box of boxes) if (box.name === name) return { columns, rows: box.rows - 1 };
  return null;
}

/** The room of the focused pane, even while its details cover it. */
export function focusedSize(view: View, layout: Layout): Size {
  const beneath = view.ui.detailRow === null ? layout : layoutOf({ ...view, ui: { ...view.ui, detailRow: null } });
  return sizeOf(beneath, view.ui.focus) ?? { columns: view.size.columns, rows: 0 };
}

export function detailOf(view: LoadedView, columns: number): PaneContent {
  return PANES[view.ui.focus].detail?.draw(view, columns) ?? { title: '', notes: [], lines: [] };
}

/** What the engine must be asked for this screen. Of two needs on one topic, the later counts. */
export function needsOf(view: LoadedView): QueryRequest[] {
  // Without the notices, which would change the questions for a moment.
  const quiet = { ...view, notice: null, silence: null, wantedLoad: null, ui: { ...view.ui, question: null } };
  const layout = layoutOf(quiet);
  const focused = PANES[view.ui.focus];
  const shown = layout.stacks.flatMap(({ columns, boxes }) =>
    boxes.flatMap(({ name, rows }) =>
      name === 'detail' ? focused.detail?.needs(view, columns) : PANES[name].needs?.(view, { columns, rows: rows - 1 }),
    ),
  );
  const needs = [focused.needs?.(view, focusedSize(quiet, layout)) ?? [], shown]
    .flat()
    .filter((need) => need !== undefined);
  return hasEnded(view.snapshot.state)
    ? needs.map(({ query }) => ({ query, everyMs: Number.POSITIVE_INFINITY }))
    : needs;
}
