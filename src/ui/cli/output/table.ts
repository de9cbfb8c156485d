import { pluralize } from '../../../engine/util/format.js';
import { cellsOf } from '../../text/cells.js';
import { CellTexts } from './cell-texts.js';
import { outputWidth } from './print.js';
import { GAP, layOut, type Sized } from './table-layout.js';
import { wrapCell } from './wrap.js';

const INDENT = '  ';
const MIN_TEXT_WIDTH = 24;
const LONGEST_TEXT = 2000;
/** A line takes much less memory once it is joined with others, which spares the garbage collector. */
const PAGE_LINES = 200;
const SPACES: string[] = [];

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
  const texts = readTexts(rows, columns, maxCellLength);
  const sizing = sizedFor === rows ? texts : readTexts(sizedFor, columns, maxCellLength);
  const sized = columns.map((column, index): Column<Row> & Sized & { texts: CellTexts } => {
    const { widest = 0, empty = true } = sizing[index] ?? {};
    const natural = Math.max(widest, cellsOf(column.title ?? ''));
    const width = Math.min(natural, column.wrapTo ?? natural);
    return { ...column, texts: texts[index] ?? new CellTexts(), natural, width, empty };
  });
  const { blocks, below, leftOut } = layOut(sized, width);
  const printed = blocks.map((block, index) => {
    const lines = linesOf(
      block,
      block.map(({ title = '' }) => title),
    );
    const pages: string[] = [];
    for (let row = 0; row < rows.length; row++) {
      if (lines.length >= PAGE_LINES) pages.push(lines.splice(0).join('\n'));
      const line = unwrappedLine(block, row);
      if (line === null)
        lines.push(
          ...linesOf(
            block,
            block.map((column) => column.texts.at(row)),
          ),
        );
      else if (line !== '') lines.push(line);
      const under = index === blocks.length - 1 && below?.texts.at(row);
      if (under) lines.push(...wrapCell(under, width - INDENT.length).map((text) => INDENT + text));
    }
    return [...pages, ...lines].join('\n');
  });
  const note = leftOut > 0 && rest ? [rest(pluralize(leftOut, 'more column'))] : [];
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

/** Adds a line to a table of the summary that has left out `more` rows. */
export function withRest(shown: string, more: number): string {
  return more > 0 ? `${shown}\n… and ${more} more in result_summary.json` : shown;
}

function seeInPipe(more: string): string {
  return `Add "| cat" to see ${more}.`;
}

function readTexts<Row>(rows: readonly Row[], columns: Column<Row>[], maxLength: number | undefined): CellTexts[] {
  const readers = columns.map(({ cell }) => ({ cell, texts: new CellTexts(maxLength) }));
  // Sorted rows lie all over the memory, so each is visited only once.
  for (const row of rows) for (const { cell, texts } of readers) texts.add(cell(row));
  return readers.map(({ texts }) => texts);
}

/** This is the quick way to a row's line. It returns `null` if a cell must wrap. */
function unwrappedLine(block: (Sized & { right?: boolean; texts: CellTexts })[], row: number): string | null {
  let line = '';
  let owed = 0;
  for (const { width, right, texts } of block) {
    const text = texts.at(row);
    const spare = width - texts.widthOf(text);
    if (spare < 0) return null;
    if (text === '') owed += width + GAP;
    else {
      line += spaces(right ? owed + spare : owed) + text;
      owed = right ? GAP : spare + GAP;
    }
  }
  return line;
}

function spaces(count: number): string {
  SPACES[count] ??= ' '.repeat(count);
  return SPACES[count];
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
