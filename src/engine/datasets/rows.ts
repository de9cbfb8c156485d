import type { Row } from '../protocol/dataset.js';
import { didYouMean } from '../util/suggest.js';
import { oneLine } from '../util/text.js';
import { isRecord } from '../util/values.js';
import { ColumnUse } from './column-use.js';
import { BadRow, columnList, findColumn, type Note } from './columns.js';
import type { Expectation, FileRecord } from './file-record.js';

/** Linux refuses a longer argument. */
const MAX_ARGUMENT_BYTES = 128 * 1024 - 1;

/** Makes a file's records into the rows that one kind of target takes. */
export interface RowMaker {
  readonly expected: Expectation;
  /** The one column that is used, if there is such a one. */
  readonly column: string | null;
  readonly columnUse: ColumnUse;
  /** What it takes from the rows, as phrases. */
  readonly detected?: string[];
  /** Gives `null` for a row that is left out. Whatever is left out is noted. */
  make(record: FileRecord, note: Note): Row | null;
  /** Makes a row into one for the warm-up sample with this negative id. */
  forWarmup?(row: Row, sample: number): Row;
}

/** A resident process gets the whole row, or the value of one column. */
export function wholeRows(column: string | null): RowMaker {
  const columnUse = new ColumnUse();
  return {
    columnUse,
    expected: { columns: column === null ? [] : [column], lines: false },
    column,
    detected: column === null ? [] : [`inputs in "${column}"`],
    make({ value }) {
      if (column === null) return { input: value };
      const record = isRecord(value) ? value : {};
      const key = findColumn(record, column);
      columnUse.add(record, [key]);
      if (key !== undefined) return { input: record[key] };
      throw new BadRow(
        `there is no column "${column}". It has: ${columnList(record)}.\nCheck --column, or mend the row.`,
      );
    },
  };
}

export interface CommandUse {
  /** The placeholders in the command. */
  names: string[];
  /** The placeholders that benchtop fills itself. */
  own: readonly string[];
  /** It holds `{}`. */
  lines: boolean;
}

/** A command gets the values that its placeholders name. */
export function commandRows({ names, own, lines }: CommandUse): RowMaker {
  const wanted = names.filter((name) => !own.includes(name));
  const columnUse = new ColumnUse();
  return {
    columnUse,
    expected: { columns: names.map((name) => name.replace(/^row\./, '')), lines: lines && wanted.length === 0 },
    column: null,
    make(record) {
      const values = record.words();
      const clash = names.find((name) => own.includes(name) && Object.hasOwn(values, name));
      if (clash !== undefined) {
        throw new BadRow(
          `{${clash}} could mean benchtop's own placeholder or this column.\nWrite {row.${clash}} for the column, or rename the column.`,
        );
      }
      const isLine = !isRecord(record.value);
      const used = lines && isLine ? ['', ...wanted] : wanted;
      if (used.length === 0 && !names.includes('sample')) {
        throw new BadRow(
          `the command uses nothing of the dataset, so every sample would be the same.\nPut one of these into it: ${offered(values)}`,
        );
      }
      // A command that takes only {sample} finds its row by itself.
      if (wanted.length > 0)
        columnUse.add(
          record.value,
          wanted.map((name) => columnFor(name, values)),
        );
      return {
        input: record.value,
        words: Object.fromEntries(used.map((name) => [name, argument(name, values, own)])),
      };
    },
  };
}

function columnFor(placeholder: string, values: Record<string, string>): string | undefined {
  return findColumn(values, placeholder) ?? findColumn(values, placeholder.replace(/^row\./, ''));
}

function argument(name: string, values: Record<string, string>, own: readonly string[]): string {
  const column = columnFor(name, values);
  const value = column === undefined ? undefined : values[column];
  if (value === undefined) {
    const hint = didYouMean(
      `{${name}}`,
      [...Object.keys(values), ...own].map((each) => `{${each}}`),
    );
    throw new BadRow(
      `it has no value for the placeholder {${name}}.${hint}\n` +
        `The known ones: ${offered(values)} ${own.map((each) => `{${each}}`).join(' ')}. For the text {${name}} itself, write {{${name}}}.`,
    );
  }
  if (value.includes('\0'))
    throw new BadRow(`{${name}} holds a NUL character, which no argument can.\nMend or remove the row.`);
  if (Buffer.byteLength(value) > MAX_ARGUMENT_BYTES)
    throw new BadRow(
      `{${name}} is longer than the 128 KiB that an argument can hold.\nPass the name of a file instead.`,
    );
  return value;
}

function offered(values: Record<string, string>): string {
  return oneLine(
    Object.keys(values)
      .map((name) => (/^([\p{L}_][\p{L}\p{N}_.-]*)?$/u.test(name) ? `{${name}}` : `{row.${name}}`))
      .join(' '),
  );
}
