import type { Row } from '../protocol/dataset.js';
import { didYouMean } from '../util/suggest.js';
import { oneLine } from '../util/text.js';
import { isRecord } from '../util/values.js';
import {
  BadRow,
  ColumnUse,
  columnList,
  columnNamedBy,
  findColumn,
  missingInLaterRow,
  type OnOmission,
} from './columns.js';
import type { FileRecord, WantedColumns } from './file-record.js';
import { LINE_COLUMN } from './grid.js';
import type { TraceFormat } from './traces.js';

/** Linux refuses a longer argument. */
const MAX_ARGUMENT_BYTES = 128 * 1024 - 1;

/** Converts a file's records to rows. */
export interface RowConverter {
  /** The kind of trace that the rows have turned out to be. */
  readonly trace?: TraceFormat | null;
  /** Returns `null` for a row that is skipped. Everything that is left out is passed to `note`. */
  make(record: FileRecord, note: OnOmission): Row | null;
  /** Adapts a row for the warm-up sample with this negative id. */
  forWarmup?(row: Row, sample: number): Row;
}

/** Makes the rows that one kind of target takes, and keeps track of the columns that it uses. */
export interface RowMaker extends RowConverter {
  readonly expected: WantedColumns;
  /** The column that holds the input, if only one is used. */
  readonly column: string | null;
  readonly columnUse: ColumnUse;
  /** Phrases that describe what is taken from the rows. */
  readonly detected?: string[];
  /** Some row has a list of texts or a query of its own, so rows are not joined into batches. */
  readonly hasRequests?: boolean;
}

/** A resident process gets the whole row, or the value of one column. */
export function wholeRows(column: string | null): RowMaker {
  const columnUse = new ColumnUse();
  let hasFoundColumn = false;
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
      hasFoundColumn ||= key !== undefined;
      if (key !== undefined) return { input: record[key] };
      if (hasFoundColumn) throw missingInLaterRow(record, column);
      throw new BadRow(
        `there is no column "${column}". It has: ${columnList(record)}.\nCheck --column, or fix the row.`,
      );
    },
  };
}

interface CommandUse {
  /** The placeholders in the command. */
  names: string[];
  /** The placeholders that benchtop fills itself. */
  own: readonly string[];
  /** Whether the command contains `{}`. */
  lines: boolean;
  /** The columns that options name. These always mean a column, even if a placeholder has the same name. */
  optionColumns: string[];
  /** A name that a grid fills is not looked for in the file. */
  isFromGrid(name: string): boolean;
}

/** A command gets the values that its placeholders name. */
export function commandRows({ names, own, lines, optionColumns, isFromGrid }: CommandUse): RowMaker {
  const wanted = [...new Set([...names.filter((name) => !own.includes(name)), ...optionColumns])];
  const columnUse = new ColumnUse();
  return {
    columnUse,
    expected: {
      columns: [...names, ...optionColumns].filter((name) => !isFromGrid(name)).map(columnNamedBy),
      lines: lines && wanted.every(isFromGrid),
    },
    column: null,
    make(record) {
      const values = record.words();
      const clash = names.find((name) => own.includes(name) && Object.hasOwn(values, name));
      if (clash !== undefined) {
        throw new BadRow(
          `{${clash}} could mean benchtop's own placeholder or this column.\nWrite {row.${clash}} for the column, or rename the column.`,
        );
      }
      const isLine = record.isLine ?? !isRecord(record.value);
      const used = lines && isLine ? ['', ...wanted] : wanted;
      if (used.length === 0 && !names.includes('sample')) {
        throw new BadRow(
          `the command uses nothing of the dataset, so every job would be the same.\nAdd one of these placeholders: ${offered(values)}`,
        );
      }
      // A command that takes only {sample} finds its row by itself.
      if (wanted.length > 0)
        columnUse.add(
          record.value,
          used.map((name) => (name === '' ? LINE_COLUMN : columnFor(name, values))),
        );
      return {
        input: record.value,
        words: Object.fromEntries(used.map((name) => [name, argument(name, values, own)])),
      };
    },
  };
}

function columnFor(placeholder: string, values: Record<string, string>): string | undefined {
  return findColumn(values, placeholder) ?? findColumn(values, columnNamedBy(placeholder));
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
        `The known placeholders are ${offered(values)} ${own.map((each) => `{${each}}`).join(' ')}. For the text {${name}} itself, write {{${name}}}.`,
    );
  }
  if (value.includes('\0'))
    throw new BadRow(`{${name}} holds a NUL character, which an argument cannot contain.\nFix or remove the row.`);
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
