import type { Mark } from '../../../../engine/protocol/inspect.js';
import { formatClock } from '../../../../engine/util/format.js';
import { toAscii } from '../../../text/ascii.js';
import { printable } from '../../../text/cells.js';
import { clamp } from '../../../text/numbers.js';
import type { Style } from '../../../text/style.js';
import { type Glyph, type Picture, runs } from '../../common/plot.js';

const TICKS_S = [5, 10, 15, 30, 60, 120, 300, 600, 900, 1800, 3600, 7200, 10_800, 21_600, 43_200, 86_400];
const MIN_SPAN_S = 20;
const TICK_COLUMNS = 9;

export const MARK_STYLES: Record<Mark['kind'], Style> = {
  died: 'bad',
  kill: 'bad',
  cancel: 'bad',
  pause: 'warning',
  hold: 'warning',
  stop: 'warning',
  resume: 'good',
  restart: 'good',
  stage: 'accent',
};

export interface TimeAxis {
  columns: number;
  spanS: number;
  tickS: number;
}

/** A `growing` axis is extended by whole ticks, so that the curves stand still in between. */
export function timeAxis(sessionS: number, columns: number, growing: boolean): TimeAxis {
  const spanS = Math.max(sessionS, growing ? MIN_SPAN_S : 1);
  const leastS = spanS / Math.max(1, Math.floor(columns / TICK_COLUMNS));
  const tickS = TICKS_S.find((each) => each >= leastS) ?? Math.ceil(leastS / 86_400) * 86_400;
  const stepS = columns < 5 * TICK_COLUMNS ? tickS / 2 : tickS;
  return { columns, tickS, spanS: growing ? Math.ceil(spanS / stepS) * stepS : spanS };
}

export function columnAt({ columns, spanS }: TimeAxis, atS: number): number {
  return clamp(Math.floor((atS / spanS) * columns), 0, columns - 1);
}

/** The axis with its times written into it. */
export function axisText(axis: TimeAxis): string {
  let text = '';
  for (let atS = axis.tickS; atS <= axis.spanS; atS += axis.tickS) {
    const label = ` ${formatClock(atS)} `;
    const start = Math.min(columnAt(axis, atS) - (label.length >> 1), axis.columns - label.length + 1);
    if (start > text.length) text = text.padEnd(start, '─') + label;
  }
  return text.padEnd(axis.columns, '─').slice(0, axis.columns);
}

export function describeMark({ kind, worker, note }: Mark): string {
  if (kind === 'stage') return printable(note ?? kind, 24);
  return kind === 'died' ? `${worker} died` : `${kind}${worker === null ? '' : ` ${worker}`}`;
}

/** Chooses one mark for each column. A failure wins over other marks, and otherwise the latest does. */
export function marksByColumn(axis: TimeAxis, marks: Mark[]): Map<number, Mark> {
  const severity = ({ kind }: Mark): number => Number(MARK_STYLES[kind] === 'bad');
  return new Map(marks.toSorted((a, b) => severity(a) - severity(b)).map((mark) => [columnAt(axis, mark.at_s), mark]));
}

/** An arrow for each mark, and its words on the first row and side where they fit. */
export function markPicture(axis: TimeAxis, marks: Map<number, Mark>, rows: number): Picture {
  const grid = Array.from({ length: rows }, () => new Map<number, Glyph>());
  for (const [column, { kind }] of marks) grid[0]?.set(column, { glyph: '▲', style: MARK_STYLES[kind] });
  for (const [column, mark] of [...marks].reverse()) {
    const words = [...toAscii(describeMark(mark))];
    const spots = grid.flatMap((cells, row) => {
      const text = row === 0 ? words : ['└', ...words];
      const right = { cells, text, start: row === 0 ? column + 1 : column };
      const left = { cells, text: row === 0 ? words : [...words, '┘'], start: column - words.length };
      return [right, left];
    });
    const spot = spots.find(({ cells, text, start }) => {
      const around = Array.from({ length: text.length + 2 }, (_, index) => start - 1 + index);
      const free = around.every((each) => !cells.has(each) || (cells === grid[0] && each === column));
      return free && start >= 0 && start + text.length <= axis.columns;
    });
    for (const [index, glyph] of spot?.text.entries() ?? [])
      spot?.cells.set(spot.start + index, { glyph, style: MARK_STYLES[mark.kind] });
  }
  return grid.map((cells) => runs(axis.columns, (column) => cells.get(column) ?? null));
}
