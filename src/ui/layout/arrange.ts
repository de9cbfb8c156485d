import { PANES } from '../panes/all.js';
import { type LoadedView, PANE_NAMES, type PaneName } from '../state/view.js';
import { clamp } from '../text/numbers.js';
import { isSide, isWide } from './shape.js';
import { share, type Wants } from './share.js';

export const GAP_COLUMNS = 2;
const LEAST_DETAIL_ROWS = 8;

/** The place of a pane, or of the details of the focused pane's selection. Its rows count the border. */
export interface Box {
  name: PaneName | 'detail';
  rows: number;
}

/** Boxes from the top down. The screen has one stack, or two side by side. */
export interface Stack {
  columns: number;
  boxes: Box[];
}

/** Every layout: where each pane goes in `rows` rows. A focused pane that has no place takes them all. */
export function arrange(view: LoadedView, rows: number): Stack[] {
  const { ui, size, options } = view;
  const { columns } = size;
  const zoomed = ui.zoomed || options.pane !== null;
  if (ui.detailRow !== null && (zoomed || !isWide(size))) return [{ columns, boxes: [{ name: 'detail', rows }] }];
  const stacks = zoomed ? [] : isWide(size) ? sideBySide(view, rows) : [stacked(view, PANE_NAMES, columns, rows)];
  return stacks.some(({ boxes }) => boxes.some(({ name }) => name === ui.focus)) ? stacks : [alone(view, rows)];
}

/** Takes `rows` from the lowest boxes, so that a notice moves nothing above it. */
export function yieldRows({ columns, boxes }: Stack, rows: number): Stack {
  let owed = rows;
  const kept = boxes.toReversed().map((box) => {
    const taken = Math.min(owed, box.rows);
    owed -= taken;
    return { ...box, rows: box.rows - taken };
  });
  return { columns, boxes: kept.reverse().filter((box) => box.rows > 0) };
}

/** A short list leaves room for the details of its selection. */
function alone(view: LoadedView, rows: number): Stack {
  const { columns } = view.size;
  const name = view.ui.focus;
  const listRows = PANES[name].want(view, columns).all + 2;
  if (!PANES[name].detail || rows - listRows < LEAST_DETAIL_ROWS) return { columns, boxes: [{ name, rows }] };
  const detail: Box = { name: 'detail', rows: rows - listRows };
  return { columns, boxes: [{ name, rows: listRows }, detail] };
}

function stacked(view: LoadedView, names: readonly PaneName[], columns: number, rows: number): Stack {
  const wants: Wants = Object.fromEntries(names.map((name) => [name, PANES[name].want(view, columns)]));
  const heights = share(rows, wants, view.ui.focus, isSide(view.size) || Boolean(wants.stages?.fair));
  return { columns, boxes: [...heights].map(([name, height]) => ({ name, rows: height })) };
}

function sideBySide(view: LoadedView, rows: number): Stack[] {
  const { size, ui } = view;
  const left = stacked(view, ['queue', 'gpus', 'workers', 'log'], clamp(Math.round(size.columns / 2), 80, 130), rows);
  const columns = size.columns - left.columns - GAP_COLUMNS;
  if (ui.detailRow !== null) return [left, { columns, boxes: [{ name: 'detail', rows }] }];
  const focused = ui.focus === 'warnings';
  const wanted = Math.max(PANES.warnings.want(view, columns).all, Number(focused));
  const warningRows = wanted === 0 ? 0 : Math.min(wanted + 1, Math.floor(rows / (focused ? 2 : 5)));
  const stages = PANES.stages.want(view, columns);
  const stageRows = stages.fair === 0 ? 0 : Math.min(stages.all + 1, Math.ceil((rows - warningRows) / 2));
  const boxes: Box[] = [
    { name: 'stages', rows: stageRows },
    { name: 'charts', rows: rows - stageRows - warningRows },
    { name: 'warnings', rows: warningRows },
  ];
  return [left, { columns, boxes: boxes.filter((box) => box.rows > 0) }];
}
