import { UNKNOWN } from '../../../engine/util/format.js';
import { oneLine } from '../../../engine/util/text.js';
import { cellsOf } from '../../text/cells.js';
import { outputWidth } from './print.js';
import { GAP, layOut, type Sized } from './table-layout.js';
import { wrapCell } from './wrap.js';

const INDENT = '  ';
const MIN_TEXT_WIDTH = 24;
const LONGEST_TEXT = 2000;

export interface Column<Row> {
  title?: string;
  cell(row: Row): string;
  /** A narrow table keeps the columns with the lowest ranks. Those of rank 0, the default, are always printed. */
  rank?: number;
  right?: boolean;
  /** The column holds text that may wrap, down to this width. No other cell is ever broken or shortened. */
  wrapTo?: number;
}

export interface TableOptions<Row> {
  width?: number;
  /** Says where the columns that were left out can be seen. `more` is, for example, "3 more columns". */
  rest?: ((more: string) => string) | null;
  /** The rows that decide the layout, so that several tables can line up. */
  sizedFor?: readonly Row[];
  maxCellLength?: number;
}

/** Formats rows to fit the terminal. Output to a pipe or a file has every column, and no cell wraps. */
export function table<Row>(rows: readonly Row[], columns: Column<Row>[], options: TableOptions<Row> = {}): string {
  if (rows.length === 0) return '';
  const { width = outputWidth(), rest = seeInPipe, sizedFor = rows, maxCellLength } = options;
  const textOf = ({ cell }: Column<Row>, row: Row): string => oneLine(cell(row), maxCellLength);
  const sized = columns.map((column): Column<Row> & Sized => {
    const texts = sizedFor.map((row) => textOf(column, row));
    const natural = texts.reduce((most, text) => Math.max(most, cellsOf(text)), cellsOf(column.title ?? ''));
    const empty = texts.every((text) => text === '' || text === UNKNOWN);
    return { ...column, natural, width: Math.min(natural, column.wrapTo ?? natural), empty };
  });
  const { blocks, below, leftOut } = layOut(sized, width);
  const printed = blocks.map((block, index) => {
    const titles = block.map(({ title = '' }) => title);
    const body = rows.flatMap((row) => {
      const under = below && index === blocks.length - 1 ? textOf(below, row) : '';
      const cells = block.map((column) => textOf(column, row));
      return [
        ...linesOf(block, cells),
        ...(under === '' ? [] : wrapCell(under, width - INDENT.length).map((line) => INDENT + line)),
      ];
    });
    return [...linesOf(block, titles), ...body].join('\n');
  });
  const note = leftOut > 0 && rest ? [rest(`${leftOut} more column${leftOut === 1 ? '' : 's'}`)] : [];
  return [printed.join('\n\n'), ...note].join('\n');
}

/** A column of numbers. */
export function figure<Row>(title: string, rank: number, cell: (row: Row) => string): Column<Row> {
  return { title, rank, cell, right: true };
}

/** Formats rows without a heading, in which one or more labels come before a text that may wrap. */
export function labelled(rows: readonly (readonly string[])[], width: number = outputWidth()): string {
  const columns = (rows[0] ?? []).map(
    (_, index, { length }): Column<readonly string[]> => ({
      cell: (row) => row[index] ?? '',
      wrapTo: index === length - 1 ? MIN_TEXT_WIDTH : undefined,
    }),
  );
  return table(rows, columns, { width, maxCellLength: LONGEST_TEXT });
}

export function seeInSummary(more: string): string {
  return `result_summary.json has ${more}.`;
}

function seeInPipe(more: string): string {
  return `Add "| cat" to see ${more}.`;
}

/** A row without any text has no line. */
function linesOf(block: (Sized & { right?: boolean })[], cells: string[]): string[] {
  const parts = block.map(({ width }, index) => wrapCell(cells[index] ?? '', width));
  const lines = Array.from({ length: Math.max(...parts.map(({ length }) => length)) }, (_, line) =>
    block
      .map(({ width, right }, index) => {
        const text = parts[index]?.[line] ?? '';
        const padding = ' '.repeat(Math.max(0, width - cellsOf(text)));
        return right ? padding + text : text + padding;
      })
      .join(' '.repeat(GAP))
      .trimEnd(),
  );
  return lines.filter((line) => line !== '');
}
