import { pluralize } from '../util/format.js';
import { oneLine } from '../util/text.js';
import { type CellRow, isFilled, readCells, type TableLayout } from './cells.js';
import { columnKey } from './columns.js';
import type { FileRecord } from './file-record.js';
import { type Line, lineError } from './text.js';

interface Column {
  name: string;
  /** The heading is empty above pandas' index or a margin. */
  heading: string;
}

/** Reads the rows of a CSV or TSV file as objects of strings. */
export async function* readTable(
  batches: AsyncIterable<Line[]>,
  name: string,
  layout: TableLayout,
  wanted: string[],
): AsyncGenerator<FileRecord> {
  let columns: Column[] | null = null;
  for await (const rows of readCells(batches, name, layout)) {
    for (const row of rows) {
      if (!row.cells.some(isFilled)) continue;
      if (columns === null) columns = columnsOf(row, name, wanted);
      else if (!repeatsHeader(row, columns)) {
        checkWidth(row, columns.length, name, layout);
        const value = objectOf(row, columns);
        yield { line: row.line, value, words: () => value };
      }
    }
  }
}

function columnsOf({ line, cells }: CellRow, name: string, wanted: string[]): Column[] {
  const headings = cells.slice(0, cells.findLastIndex(isFilled) + 1).map((cell) => cell.trim());
  const taken = new Set(headings);
  const seen = new Set(['']);
  return headings.map((heading, index) => {
    if (!seen.has(heading)) {
      seen.add(heading);
      return { name: heading, heading };
    }
    if (heading !== '' && wanted.some((column) => columnKey(column) === columnKey(heading)))
      throw lineError(name, line, `two columns are called "${oneLine(heading)}".\nRename or remove one of them.`);
    let spare = `${heading || 'column'}_${index + 1}`;
    while (taken.has(spare)) spare += '_';
    taken.add(spare);
    return { name: spare, heading };
  });
}

/** Files joined with `cat` repeat their header. In a single column, such a row may be a real value. */
function repeatsHeader({ cells }: CellRow, columns: Column[]): boolean {
  return (
    columns.every(({ heading }, index) => cells[index]?.trim() === heading) &&
    !cells.slice(columns.length).some(isFilled) &&
    columns.filter(({ heading }) => heading !== '').length > 1
  );
}

function checkWidth({ line, cells }: CellRow, width: number, name: string, layout: TableLayout): void {
  const count = cells.length < width ? cells.length : Math.max(width, cells.findLastIndex(isFilled) + 1);
  if (count === width) return;
  const separator = layout.separator === '\t' ? 'tab' : `"${layout.separator}"`;
  const step =
    count < width
      ? `Add a ${separator} for each empty cell, or remove the line.`
      : `Put quotes around a value that holds a ${separator}, or name every column.`;
  throw lineError(
    name,
    line,
    `it has ${pluralize(count, 'cell')}, but the header on line ${layout.line} has ${width}.\n${step}`,
  );
}

function objectOf({ cells }: CellRow, columns: Column[]): Record<string, string> {
  const entries: [string, string][] = [];
  for (const [index, { name, heading }] of columns.entries()) {
    const cell = cells[index] ?? '';
    if (heading !== '' || isFilled(cell)) entries.push([name, cell]);
  }
  // Unlike an assignment, this makes `__proto__` a column like any other.
  return Object.fromEntries(entries);
}
