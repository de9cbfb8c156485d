import { stringifyExact } from '../util/json-exact.js';
import { oneLine } from '../util/text.js';
import { isRecord } from '../util/values.js';

/** A part of a row that is not sent, or not in the form that the server expects. */
export interface Omission {
  code: string;
  /** A sentence that says what happens to such rows. Rows with the same rule are counted together. */
  rule: string;
  /** Describes the row's value. Only the first such row is asked. */
  example?(): string;
}

export type OnOmission = (omission: Omission) => void;

/** An error in one row. The reader adds the file and the line. */
export class BadRow extends Error {}

const MAX_KEPT_KEYS = 1000;
/** The keys are cached because every row looks up the same few columns. */
const keys = new Map<string, string>();

/** Normalizes a column's name, so that case, spaces, `_` and `-` do not count. */
export function columnKey(column: string): string {
  const kept = keys.get(column);
  if (kept !== undefined) return kept;
  const key = column.toLowerCase().replace(/[\s_-]+/g, '');
  if (keys.size < MAX_KEPT_KEYS && column.length < 100) keys.set(column, key);
  return key;
}

/** Both `{lr}` and `{row.lr}` name the column `lr`. */
export function columnNamedBy(placeholder: string): string {
  return placeholder.replace(/^row\./, '');
}

/** Finds the first of these columns that the row has, as the row spells it. */
export function findColumn(record: object, ...names: string[]): string | undefined {
  let columns: string[] | undefined;
  for (const name of names) {
    if (Object.hasOwn(record, name)) return name;
    columns ??= Object.keys(record);
    const key = columnKey(name);
    let found: string | undefined;
    for (const column of columns) {
      if (columnKey(column) !== key) continue;
      if (found !== undefined)
        throw new BadRow(`"${oneLine(found)}" and "${oneLine(column)}" could both be "${name}".\nRename one of them.`);
      found = column;
    }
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

/** Once a row has had the column, the choice of column is right, and a row without it is at fault. */
export function missingInLaterRow(record: object, column: string): BadRow {
  return new BadRow(
    `there is no column "${oneLine(column)}", which the earlier rows have. It has: ${columnList(record)}.\nFix or remove the row.`,
  );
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

/** Each row may add new columns, so the list needs a limit. */
const MAX_COLUMNS = 100;

/** Keeps track of which of a dataset's columns reach the server or the worker. */
export class ColumnUse {
  private readonly used = new Set<string>();
  private readonly unused = new Set<string>();

  /** The columns that have a value in some row, and are used in none. */
  get ignored(): string[] {
    return [...this.unused].filter((column) => !this.used.has(column));
  }

  add(row: unknown, used: readonly (string | undefined)[]): void {
    for (const [column, cell] of isRecord(row) ? Object.entries(row) : []) {
      if (used.includes(column)) this.used.add(column);
      else if (this.unused.size < MAX_COLUMNS && !isEmpty(cell)) this.unused.add(column);
    }
  }
}
