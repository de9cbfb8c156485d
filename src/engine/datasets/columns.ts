import { stringifyExact } from '../util/json-exact.js';
import { oneLine } from '../util/text.js';

/** Something of a row that is not sent, or not as the server expects it. */
export interface Omission {
  code: string;
  /** What becomes of such rows, as a sentence. Those with the same rule are counted together. */
  rule: string;
  /** What this row holds. It is called only for the first such row. */
  example?(): string;
}

export type Note = (omission: Omission) => void;

/** What is wrong with one row, with the next step. The reader adds the file and the line. */
export class BadRow extends Error {}

const MAX_KEPT_KEYS = 1000;
/** Every row asks for the same few. */
const keys = new Map<string, string>();

/** What is left of a column's name when case and the marks between its words do not count. */
export function columnKey(column: string): string {
  const kept = keys.get(column);
  if (kept !== undefined) return kept;
  const key = column.toLowerCase().replace(/[\s_-]+/g, '');
  if (keys.size < MAX_KEPT_KEYS && column.length < 100) keys.set(column, key);
  return key;
}

/** How the record spells the first of these columns that it has. */
export function findColumn(record: object, ...names: string[]): string | undefined {
  let columns: string[] | undefined;
  for (const name of names) {
    if (Object.hasOwn(record, name)) return name;
    columns ??= Object.keys(record);
    const key = columnKey(name);
    const [found, rival] = columns.filter((column) => columnKey(column) === key);
    if (rival !== undefined)
      throw new BadRow(
        `"${oneLine(found ?? '')}" and "${oneLine(rival)}" could both be "${name}".\nRename one of them.`,
      );
    if (found !== undefined) return found;
  }
  return undefined;
}

export function cellOf(record: Record<string, unknown>, ...names: string[]): unknown {
  const column = findColumn(record, ...names);
  return column === undefined ? undefined : record[column];
}

export function isEmpty(cell: unknown): boolean {
  return cell === undefined || cell === null || (typeof cell === 'string' && cell.trim() === '');
}

export function columnList(record: object): string {
  return oneLine(Object.keys(record).join(', ')) || 'none';
}

export function shown(cell: unknown): string {
  return isEmpty(cell) ? 'empty' : oneLine(stringifyExact(cell), 60);
}

export function unusableValue(column: string, cell: unknown, expected: string): Omission {
  return {
    code: 'values_ignored',
    rule: `A value of "${oneLine(column, 60)}" that is not ${expected} is left out of its request.`,
    example: () => shown(cell),
  };
}
