import { isRecord } from '../util/values.js';
import { BadRow, findColumn } from './columns.js';
import type { FileRecord } from './file-record.js';

/** When a line of text is crossed with a grid, the job's input has it under this name. */
export const LINE_COLUMN = 'line';

export interface GridAxis {
  name: string;
  values: string[];
}

export function combinationCount(axes: readonly GridAxis[]): number {
  return axes.reduce((count, { values }) => count * values.length, 1);
}

/** Yields every combination of the values. The last name varies fastest. */
export function* combinations(axes: readonly GridAxis[]): Generator<Record<string, string>> {
  const last = axes.at(-1);
  if (last === undefined) yield {};
  else
    for (const start of combinations(axes.slice(0, -1)))
      for (const value of last.values) yield { ...start, [last.name]: value };
}

export function* gridRecords(axes: readonly GridAxis[]): Generator<FileRecord> {
  let line = 1;
  for (const value of combinations(axes)) yield { line: line++, value, words: () => value };
}

/** Repeats each of a file's records for every combination. */
export async function* crossedRecords(
  records: AsyncIterable<FileRecord>,
  axes: readonly GridAxis[],
): AsyncGenerator<FileRecord> {
  for await (const record of records) {
    const isLine = !isRecord(record.value);
    const columns = isRecord(record.value) ? record.value : { [LINE_COLUMN]: record.value };
    for (const values of combinations(axes)) {
      // The clash is thrown from `words`, where the loader adds the row's position to it.
      const words = (): Record<string, string> => {
        const clash = axes.find(({ name }) => findColumn(columns, name) !== undefined);
        if (clash) throw new BadRow(`"${clash.name}" is both a column and a name in --grid.\nRename one of them.`);
        return { ...record.words(), ...values };
      };
      yield { ...record, isLine, value: { ...columns, ...values }, words };
    }
  }
}
