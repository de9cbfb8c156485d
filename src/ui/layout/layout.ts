import { hasEnded } from '../../engine/protocol/snapshot.js';
import { statusRows } from '../components/common/prompt.js';
import { headerRows } from '../components/header/header.js';
import { paneOf } from '../components/panes/all.js';
import { type Layout, placeOf } from '../state/layout.js';
import type { QueryRequest } from '../state/queries.js';
import { promptOf } from '../state/questions.js';
import { noticesOf } from '../state/status.js';
import { isLoaded, type LoadedView, type View } from '../state/view.js';
import { isWide, type Size } from '../text/size.js';
import { arrange, shrunk } from './arrange.js';

/** Rendering, the footer and the queries all ask for the layout of the same view. */
const known = new WeakMap<View, Layout>();

export function layoutOf(view: View): Layout {
  const layout = known.get(view) ?? computeLayout(view);
  known.set(view, layout);
  return layout;
}

/** Returns the room of the focused pane, even while its details cover it. */
export function focusedSize(view: View): Size {
  const beneath = view.ui.detailRow === null ? view : { ...view, ui: { ...view.ui, detailRow: null } };
  return placeOf(layoutOf(beneath), view.ui.focus) ?? { columns: view.size.columns, rows: 0 };
}

/** Returns what the engine must be asked for this screen. Of two queries on one topic, the later counts. */
export function queriesOf(view: LoadedView): QueryRequest[] {
  // A notice would change the queries for a moment.
  const isQuiet = noticesOf(view).length === 0 && view.ui.question === null;
  const quiet = isQuiet
    ? view
    : { ...view, notice: null, controls: [], unresponsive: null, wantedLoad: null, ui: { ...view.ui, question: null } };
  const focused = paneOf(view, view.ui.focus);
  const shown = layoutOf(quiet)
    .stacks.flat()
    .flatMap(
      (place) =>
        (place.name === 'detail'
          ? focused.detail?.queries(view, place.columns)
          : paneOf(view, place.name).queries?.(view, place)) ?? [],
    );
  const queries = [...(focused.queries?.(view, focusedSize(quiet)) ?? []), ...shown];
  return hasEnded(view.snapshot.state) ? queries.map(({ query }) => ({ query, everyMs: Infinity })) : queries;
}

function computeLayout(view: View): Layout {
  const { size, ascii } = view;
  const rows = size.rows - 1;
  // The wide layout keeps a row for notices, since the charts would be drawn again to make one.
  const keptRows = isWide(size) ? 2 : 1;
  const wanted = statusRows({ notices: noticesOf(view), prompt: promptOf(view), columns: size.columns, ascii });
  const status = Math.min(rows, Math.max(keptRows, wanted));
  const header = isLoaded(view) ? Math.min(headerRows(view).length, rows - status) : 0;
  const bodyRows = rows - header - status;
  const stacks = isLoaded(view) && bodyRows > 0 ? arrange(view, rows - header - keptRows) : [];
  return { headerRows: header, bodyRows, statusRows: status, stacks: stacks.map((stack) => shrunk(stack, bodyRows)) };
}
