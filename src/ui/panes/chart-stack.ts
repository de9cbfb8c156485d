import type { History, Track } from '../../engine/protocol/inspect.js';
import { hasEnded } from '../../engine/protocol/snapshot.js';
import { UNKNOWN } from '../../engine/util/format.js';
import type { QueryRequest } from '../state/query-cache.js';
import type { LoadedView, Size } from '../state/view.js';
import { dim, joinFitting, type Line, type Style, styled } from '../widgets/line.js';
import { type PlotArea, plot, roundTop } from '../widgets/plot.js';
import { axisLine, columnAt, markLines, marksByColumn, type TimeAxis, timeAxis } from '../widgets/time-axis.js';
import type { Chart } from './chart-list.js';

const SCALE_WIDTH = 8;
/** How far back the value beside a title may lie, since the last step is seldom complete. */
const RECENT_S = 3;

/** Charts one above the other on one time axis, with the marks beneath it. */
export function chartStack(
  view: LoadedView,
  history: History,
  charts: Chart[],
  size: Size,
  cursorS: number | null,
): Line[] {
  const axis = axisOf(view, history, size.columns);
  const marks = marksByColumn(axis, history.marks);
  const guides = new Map<number, { glyph: string; style: Style }>();
  // Too many lines would hide the curves.
  for (const column of marks.size * 4 < axis.columns ? marks.keys() : [])
    guides.set(column, { glyph: '┊', style: 'dim' });
  if (cursorS !== null) guides.set(columnAt(axis, cursorS), { glyph: '│', style: 'bold' });
  const area = { columns: axis.columns, steps: axis.spanS / history.step_s, guides };
  const read = cursorS === null && hasEnded(view.snapshot.state) ? null : reader(history, cursorS);
  const markRows = size.rows >= 18 ? 2 : 1;
  const chartRows = size.rows - 1 - markRows;
  return [
    ...charts.flatMap((chart, index) => {
      const rows = Math.floor((chartRows + index) / charts.length) - 1;
      const gap: Line[] = rows >= 6 && index > 0 ? [[]] : [];
      return [...gap, heading(chart, read, size.columns), ...scaled(chart, { ...area, rows: rows - gap.length })];
    }),
    [dim('└'.padStart(SCALE_WIDTH)), ...axisLine(axis)],
    ...markLines(axis, marks, markRows).map((line) => [' '.repeat(SCALE_WIDTH), ...line]),
  ];
}

/** A cell is two dots wide. */
export function historyNeed(columns: number): QueryRequest {
  return { query: { about: 'history', points: 2 * plotColumns(columns) }, everyMs: 1000 };
}

export function axisOf({ snapshot }: LoadedView, { span_s }: History, columns: number): TimeAxis {
  return timeAxis(span_s, plotColumns(columns), !hasEnded(snapshot.state));
}

function plotColumns(columns: number): number {
  return Math.max(1, columns - SCALE_WIDTH);
}

/** Reads a track at the cursor, or now. */
function reader({ step_s }: History, cursorS: number | null): (values: Track) => number | null {
  if (cursorS !== null) return (values) => values[Math.floor(cursorS / step_s)] ?? null;
  return (values) => values.slice(-Math.max(2, RECENT_S / step_s)).findLast((value) => value !== null) ?? null;
}

function heading(
  { title, curves, format, unit }: Chart,
  read: ReturnType<typeof reader> | null,
  columns: number,
): Line {
  const legend = curves.map(({ name, values, style }, index): Line => {
    const value = read?.(values) ?? null;
    const figure = read === null ? '' : value === null ? UNKNOWN : format(value);

    const key = curves.length > 1 ? [styled(style, index === 0 ? '■ ' : '⠒⠒ ')] : [];
    return [...key, figure, dim(figure && name ? ` ${name}` : name)];
  });
  return joinFitting(
    [[styled('bold', title.padEnd(10))], ...(read === null && unit ? [[dim(unit)]] : legend)],
    columns,
  );
}

function scaled({ curves, tick, top: natural }: Chart, area: Omit<PlotArea, 'top'>): Line[] {
  const highest = Math.max(0, ...curves.flatMap(({ values }) => values.map((value) => value ?? 0)));
  const top = natural ?? roundTop(highest);
  const { rows } = area;
  const labels = new Map([[rows - 1, '0']]);
  if (rows >= 5 && rows % 2 === 1) labels.set((rows - 1) / 2, tick(top / 2));
  labels.set(0, natural === null && highest === 0 ? '' : tick(top));
  return plot(curves, { ...area, top }).map((line, row) => [
    dim(`${labels.get(row) ?? ''}${labels.get(row) ? '┤' : '│'}`.padStart(SCALE_WIDTH)),
    ...line,
  ]);
}
