import { extname } from 'node:path';
import { oneLine } from '../util/text.js';
import { firstCells, isFilled, NO_SEPARATOR, type TableLayout } from './cells.js';
import { columnKey } from './columns.js';
import { type Line, lineError } from './text.js';

const SEPARATORS = [',', '\t', ';', '|'];
const SAMPLE_LENGTH = 64 * 1024;
/** The number of lines that are examined for a quoted value, and for a table's shape. */
const NEARBY_LINES = 8;

/** The format that a file's name suggests. */
type SuggestedFormat = 'table' | 'text' | 'unknown';

interface SplitLine {
  line: Line;
  separator: string;
  cells: string[];
  filled: number;
  /** The wanted columns among its cells. */
  names: string[];
}

/** Finds the header and the separator among a file's first lines, or `null` if it is lines of text. */
export function findHeader(
  head: Line[],
  name: string,
  columns: string[],
  suggested: SuggestedFormat,
): TableLayout | null {
  const declared = /^"?sep=(.)"?[,;\t ]*$/i.exec(head[0]?.text ?? '')?.[1];
  const lines = declared === undefined ? head : head.slice(1);
  const separators = declared === undefined ? SEPARATORS : [declared];
  const wanted = columns.map(columnKey).filter(isFilled);
  const rows = lines.map((_, index) => bestSplit(lines, index, separators, wanted)).filter((row) => row.filled > 0);
  const named = firstNamed(rows);
  if (suggested !== 'table' && declared === undefined && !looksLikeTable(named, rows, suggested)) return null;
  if (head[0]?.text.startsWith('```'))
    throw lineError(name, head[0].number, 'it opens a Markdown code block.\nRemove the lines of backticks.');
  if (named !== undefined) checkTitles(named, rows, name);
  const header = named ?? headerByShape(rows, name);
  if (header === undefined) return { line: Infinity, separator: ',', spaceAfter: false, spaceBefore: false };
  const isSplit = header.cells.length > 1 || declared !== undefined;
  const separator = isSplit ? header.separator : extensionOf(name) === '.tsv' ? '\t' : NO_SEPARATOR;
  const spaceAfter = separator !== '\t' && isSpaced(header, rows);
  const spaceBefore = spaceAfter && header.cells.slice(0, -1).some((cell) => cell.endsWith(' '));
  return { line: header.line.number, separator, spaceAfter, spaceBefore };
}

/** Returns a file's extension, ignoring any `.gz`. */
export function extensionOf(name: string): string {
  return extname(name.toLowerCase().replace(/\.gz(ip)?$/, ''));
}

function bestSplit(lines: Line[], index: number, separators: string[], wanted: string[]): SplitLine {
  const nearby = lines.slice(index, index + NEARBY_LINES);
  const text = nearby.map((line) => line.text.slice(0, SAMPLE_LENGTH)).join('\n');
  const cuts = separators.map((separator): SplitLine => {
    const cells = firstCells(text, separator);
    const keys = cells.map((cell) => columnKey(cell).replace(/^"(.*)"$/, '$1'));
    const names = wanted.filter((column) => keys.includes(column));
    return { line: nearby[0] as Line, separator, cells, filled: cells.filter(isFilled).length, names };
  });
  return cuts.reduce((best, cut) =>
    (cut.names.length - best.names.length || cut.cells.length - best.cells.length) > 0 ? cut : best,
  );
}

/** A title such as `model,llama` may name a column too, so a fuller header with the same names wins. */
function firstNamed(rows: SplitLine[]): SplitLine | undefined {
  const first = rows.find((row) => row.names.length > 0);
  if (first === undefined) return undefined;
  const fuller = below(first, rows).find(
    (row, distance) =>
      first.names.every((column) => row.names.includes(column)) &&
      (row.names.length > first.names.length || (distance === 0 && row.filled > first.filled)) &&
      isFollowed(row, rows),
  );
  return fuller ?? first;
}

/** Plain text may contain a column's name by chance, so a weak header needs more evidence. */
function looksLikeTable(named: SplitLine | undefined, rows: SplitLine[], suggested: SuggestedFormat): boolean {
  if (named === undefined) return false;
  const isFirst = named === rows[0];
  if (named.filled === 1) return isFirst && suggested === 'unknown';
  if (!isFirst) return suggested === 'unknown' && isFollowed(named, rows);
  return !named.line.text.includes(', ') || (rows[1]?.line.text.includes(named.separator) ?? false);
}

/** Refuses to skip lines that may belong to the table, above a value that happens to be a column's name. */
function checkTitles(header: SplitLine, rows: SplitLine[], name: string): void {
  const above = rows.slice(0, rows.indexOf(header)).filter((row) => !row.line.text.startsWith('#'));
  const last = above.at(-1);
  if (last === undefined || last.line.number < header.line.number - 1) return;
  const isAlike = last.cells.length === header.cells.length && last.filled >= header.filled;
  if (!isAlike || (header.filled === 1 && above.length === 1)) return;
  throw lineError(
    name,
    header.line.number,
    `it names the column "${oneLine(header.names[0] ?? '')}", but line ${last.line.number} looks like a part of the same table.\nIf this is the header, remove the lines above it. If not, use a column that the header names.`,
  );
}

/** Without a known column, a line counts as a title only if a blank line or empty cells set it apart. */
function headerByShape(rows: SplitLine[], name: string): SplitLine | undefined {
  const [first] = rows;
  const wide = rows.find((row) => row.filled > 1);
  if (first === undefined || wide === undefined || wide === first || !isFollowed(wide, rows)) return first;
  const above = rows.slice(0, rows.indexOf(wide));
  const isApart = (above.at(-1)?.line.number ?? 0) < wide.line.number - 1;
  if (isApart || above.every((row) => row.cells.length > 1)) return wide;
  if (above.length > 2) return first;
  throw lineError(
    name,
    first.line.number,
    `"${oneLine(first.line.text, 60)}" may be a title or the only column's name.\nRemove it if it is a title. If not, put the values below it in quotes.`,
  );
}

/** A leading space belongs to the value, unless the header also has one after every separator. */
function isSpaced(header: SplitLine, rows: SplitLine[]): boolean {
  const later = (row: SplitLine): string[] => row.cells.slice(1).filter(isFilled);
  const isPadded = (cell: string): boolean => cell.startsWith(' ');
  return header.filled > 1 && later(header).every(isPadded) && below(header, rows).flatMap(later).some(isPadded);
}

/** Whether the next row has the same shape. */
function isFollowed(header: SplitLine, rows: SplitLine[]): boolean {
  const [next] = below(header, rows);
  if (next === undefined) return false;
  const cells = next.separator === header.separator ? next.cells : firstCells(next.line.text, header.separator);
  return cells.length === header.cells.length;
}

function below(header: SplitLine, rows: SplitLine[]): SplitLine[] {
  const start = rows.indexOf(header) + 1;
  return rows.slice(start, start + NEARBY_LINES);
}
