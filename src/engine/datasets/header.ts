import { extname } from 'node:path';
import { oneLine } from '../util/text.js';
import { firstCells, isFilled, type Layout, NO_SEPARATOR } from './cells.js';
import { columnKey } from './columns.js';
import { type Line, lineError } from './text.js';

const SEPARATORS = [',', '\t', ';', '|'];
const SAMPLE_LENGTH = 64 * 1024;
/** How far a quoted value is followed, and how many rows show a table's shape. */
const NEARBY_LINES = 8;

/** What a file's name says that it holds. */
export type Claim = 'table' | 'text' | 'unknown';

/** One line, cut at one separator. */
interface Cut {
  line: Line;
  separator: string;
  cells: string[];
  filled: number;
  /** The wanted columns among its cells. */
  names: string[];
}

/** Finds the header and the separator among a file's first lines, or `null` if it is lines of text. */
export function findHeader(head: Line[], name: string, columns: string[], claim: Claim): Layout | null {
  const declared = /^"?sep=(.)"?[,;\t ]*$/i.exec(head[0]?.text ?? '')?.[1];
  const lines = declared === undefined ? head : head.slice(1);
  const separators = declared === undefined ? SEPARATORS : [declared];
  const wanted = columns.map(columnKey).filter(isFilled);
  const rows = lines.map((_, index) => bestCut(lines, index, separators, wanted)).filter((row) => row.filled > 0);
  const named = firstNamed(rows);
  if (claim !== 'table' && declared === undefined && !provesTable(named, rows, claim)) return null;
  if (head[0]?.text.startsWith('```'))
    throw lineError(name, head[0].number, 'it opens a Markdown code block.\nRemove the lines of backticks.');
  if (named !== undefined) checkTitles(named, rows, name);
  const header = named ?? headerByShape(rows, name);
  if (header === undefined) return { line: Infinity, separator: ',', spaceAfter: false, spaceBefore: false };
  const isCut = header.cells.length > 1 || declared !== undefined;
  const separator = isCut ? header.separator : endingOf(name) === '.tsv' ? '\t' : NO_SEPARATOR;
  const spaceAfter = separator !== '\t' && isSpaced(header, rows);
  const spaceBefore = spaceAfter && header.cells.slice(0, -1).some((cell) => cell.endsWith(' '));
  return { line: header.line.number, separator, spaceAfter, spaceBefore };
}

/** The ending that says what a file holds, under any `.gz`. */
export function endingOf(name: string): string {
  return extname(name.toLowerCase().replace(/\.gz(ip)?$/, ''));
}

function bestCut(lines: Line[], index: number, separators: string[], wanted: string[]): Cut {
  const nearby = lines.slice(index, index + NEARBY_LINES);
  const text = nearby.map((line) => line.text.slice(0, SAMPLE_LENGTH)).join('\n');
  const cuts = separators.map((separator): Cut => {
    const cells = firstCells(text, separator);
    const keys = cells.map((cell) => columnKey(cell).replace(/^"(.*)"$/, '$1'));
    const names = wanted.filter((column) => keys.includes(column));
    return { line: nearby[0] as Line, separator, cells, filled: cells.filter(isFilled).length, names };
  });
  return cuts.reduce((best, cut) =>
    (cut.names.length - best.names.length || cut.cells.length - best.cells.length) > 0 ? cut : best,
  );
}

/** A title may name a column too, as `model,llama` does. It gives way to a fuller header that names the same. */
function firstNamed(rows: Cut[]): Cut | undefined {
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

/** A line of text may hold a column's name by chance, so the less it looks like a header, the more must agree. */
function provesTable(named: Cut | undefined, rows: Cut[], claim: Claim): boolean {
  if (named === undefined) return false;
  const isFirst = named === rows[0];
  if (named.filled === 1) return isFirst && claim === 'unknown';
  if (!isFirst) return claim === 'unknown' && isFollowed(named, rows);
  return !named.line.text.includes(', ') || (rows[1]?.line.text.includes(named.separator) ?? false);
}

/** Refuses to skip lines that may be the table's own, above a value that happens to be a column's name. */
function checkTitles(header: Cut, rows: Cut[], name: string): void {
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

/** With no name to go by, only what is set apart by a blank line or by empty cells is a title. */
function headerByShape(rows: Cut[], name: string): Cut | undefined {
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

/** A space before a value is the value's own, unless the header has one after every separator too. */
function isSpaced(header: Cut, rows: Cut[]): boolean {
  const later = (row: Cut): string[] => row.cells.slice(1).filter(isFilled);
  const isPadded = (cell: string): boolean => cell.startsWith(' ');
  return header.filled > 1 && later(header).every(isPadded) && below(header, rows).flatMap(later).some(isPadded);
}

/** Whether the next row has the same shape. */
function isFollowed(header: Cut, rows: Cut[]): boolean {
  const [next] = below(header, rows);
  if (next === undefined) return false;
  const cells = next.separator === header.separator ? next.cells : firstCells(next.line.text, header.separator);
  return cells.length === header.cells.length;
}

function below(header: Cut, rows: Cut[]): Cut[] {
  const start = rows.indexOf(header) + 1;
  return rows.slice(start, start + NEARBY_LINES);
}
