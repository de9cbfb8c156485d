import { PANES, paneOf } from '../components/panes/all.js';
import { GAP_COLUMNS, type Place } from '../state/layout.js';
import { type LoadedView, PANE_NAMES, type PaneName } from '../state/view.js';
import { clamp } from '../text/numbers.js';
import { isWide, type Size } from '../text/size.js';
import { allocateRows } from './allocate-rows.js';

const MIN_DETAIL_ROWS = 7;

/** Returns where each pane goes in `rows` rows. A focused pane that has no place takes them all. */
export function arrange(view: LoadedView, rows: number): Place[][] {
  const { ui, size, options } = view;
  const body = { columns: size.columns, rows };
  const zoomed = ui.zoomed || options.pane !== null;
  if (ui.detailRow !== null && (zoomed || !isWide(size))) return [filled('detail', body)];
  const stacks = zoomed ? [] : isWide(size) ? sideBySide(view, body) : [stacked(view, PANE_NAMES, body)];
  return stacks.flat().some(({ name }) => name === ui.focus) ? stacks : [singlePane(view, body)];
}

/** Shrinks a stack to `rows` from the bottom up, so that a notice moves as little as it can and hides no pane. */
export function shrunk(places: Place[], rows: number): Place[] {
  let excess = places.reduce((sum, place) => sum + place.rows + 1, -rows);
  const shrink = (stack: Place[], least: number): Place[] =>
    stack.map((place) => {
      const taken = Math.max(0, Math.min(excess, place.rows - least));
      excess -= taken;
      return { ...place, rows: place.rows - taken };
    });
  // Only once every pane is down to one row do the lowest go, with their borders.
  return shrink(shrink(places.toReversed(), 1), -1)
    .filter((place) => place.rows >= 0)
    .reverse();
}

function sideBySide(view: LoadedView, { columns, rows }: Size): Place[][] {
  const left = { columns: clamp(Math.round(columns / 2), 80, 130), rows };
  const right = { columns: columns - left.columns - GAP_COLUMNS, rows };
  return [
    stacked(
      view,
      PANE_NAMES.filter((name) => !paneOf(view, name).right),
      left,
    ),
    view.ui.detailRow === null
      ? stacked(
          view,
          PANE_NAMES.filter((name) => paneOf(view, name).right),
          right,
        )
      : filled('detail', right),
  ];
}

function stacked(view: LoadedView, names: readonly PaneName[], { columns, rows }: Size): Place[] {
  const heights = allocateRows(
    rows,
    new Map(names.map((name) => [name, paneOf(view, name).height(view, columns)])),
    view.ui.focus,
  );
  return (Object.keys(PANES) as PaneName[]).flatMap((name) => {
    const height = heights.get(name);
    return height === undefined ? [] : { name, columns, rows: height };
  });
}

/** A short list leaves room for the details of its selection. */
function singlePane(view: LoadedView, { columns, rows }: Size): Place[] {
  const name = view.ui.focus;
  const listRows = paneOf(view, name).height(view, columns).max + 1;
  const rest = { columns, rows: rows - listRows - 1 };
  if (!paneOf(view, name).detail || rest.rows <= MIN_DETAIL_ROWS) return filled(name, { columns, rows });
  return [{ name, columns, rows: listRows }, ...filled('detail', rest)];
}

function filled(name: Place['name'], { columns, rows }: Size): Place[] {
  return [{ name, columns, rows: rows - 1 }];
}
