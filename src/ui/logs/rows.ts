import type { Row } from '../../engine/logs/page.js';
import { type StyledText, styledSpans } from '../../engine/logs/text.js';
import { cellsOf, sliceCells } from '../text/cells.js';
import type { LogData } from './state.js';

export interface RowOptions {
  /** The first column of the text, and the width that it has. */
  column: number;
  columns: number;
  /** The pattern must have the global flag. */
  highlight: RegExp | null;
  /** The row holds the search's current match. */
  current: boolean;
}

/** A stretch of a row in one colour, which either is a match of the search or has none. */
export type RowPiece = StyledText & { matched: boolean };

/** The gutter has the worker if there are several, the sample for jobs, and a cell for a mark. */
export function gutterWidth(data: LogData): number {
  const { worker, sample } = labelWidths(data);
  return worker + sample + 1;
}

/** Returns the text of each row's gutter, without its mark. */
export function labelsOf(rows: Row[], data: LogData): string[] {
  const widths = labelWidths(data);
  return rows.map(
    (row) =>
      (widths.worker > 0 ? (data.workers[row.worker] ?? '').padEnd(widths.worker) : '') +
      (widths.sample > 0 ? `#${row.sample} `.padStart(widths.sample) : ''),
  );
}

/** Returns the printable parts of a row that lie in view. A row that is too long ends in an ellipsis. */
export function visibleParts(row: Row, { column, columns, highlight, current }: RowOptions): RowPiece[] {
  const parts = split(styledSpans(row.raw), highlight);
  const skip = current ? Math.max(column, shiftToMatch(parts, columns)) : column;
  // Two cells more than fit show whether the row is too long, even with wide characters.
  const probed = sliceParts(parts, skip, columns + 2);
  if (probed.reduce((sum, { text }) => sum + cellsOf(text), 0) <= columns) return probed;
  return [...sliceParts(probed, 0, columns - 1), { text: '…', sgr: '', matched: false }];
}

function sliceParts(parts: RowPiece[], start: number, count: number): RowPiece[] {
  const sliced: RowPiece[] = [];
  let [skip, room] = [start, count];
  for (const part of parts) {
    if (room <= 0) break;
    const text = sliceCells(part.text, skip, room);
    if (skip > 0) skip = Math.max(0, skip - cellsOf(sliceCells(part.text, 0, skip + 1)));
    room -= cellsOf(text);
    if (text !== '') sliced.push({ ...part, text });
  }
  return sliced;
}

function labelWidths({ workers, ofJobs, rows }: LogData): { worker: number; sample: number } {
  return {
    worker: workers.length > 1 ? Math.max(...workers.map((id) => id.length)) + 1 : 0,
    sample: ofJobs ? `#${rows.reduce((most, { sample }) => Math.max(most, sample), 0)} `.length : 0,
  };
}

/** How far a row must move left for its first match to show. */
function shiftToMatch(parts: RowPiece[], width: number): number {
  const index = parts.findIndex(({ matched }) => matched);
  const start = parts.slice(0, Math.max(0, index)).reduce((sum, { text }) => sum + cellsOf(text), 0);
  return index < 0 || start + cellsOf(parts[index]?.text ?? '') < width
    ? 0
    : Math.max(0, start - Math.floor(width / 3));
}

/** Cuts the spans where matches start and end, and drops the spaces that pad a progress bar. */
function split(spans: StyledText[], highlight: RegExp | null): RowPiece[] {
  const last = spans.at(-1);
  if (last?.sgr === '') last.text = last.text.trimEnd();
  const matches = highlight ? [...spans.reduce((all, { text }) => all + text, '').matchAll(highlight)] : [];
  const edges = matches.flatMap(({ 0: text, index }) => [index, index + text.length]);
  const parts: RowPiece[] = [];
  let [start, edge] = [0, 0];
  for (const { text, sgr } of spans) {
    for (let at = 0; at < text.length; ) {
      while ((edges[edge] ?? Infinity) <= start + at) edge++;
      const end = Math.min(text.length, (edges[edge] ?? Infinity) - start);
      parts.push({ text: text.slice(at, end), sgr, matched: edge % 2 === 1 });
      at = end;
    }
    start += text.length;
  }
  return parts;
}
