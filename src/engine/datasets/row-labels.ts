import type { Row } from '../protocol/dataset.js';
import { MAX_GROUPS } from '../protocol/groups.js';
import { UsageError } from '../util/errors.js';
import { stringifyExact } from '../util/json-exact.js';
import { fill, placeholdersIn } from '../util/placeholders.js';
import { oneLine } from '../util/text.js';
import { isRecord } from '../util/values.js';
import { BadRow, cellOf, columnKey, columnList, columnNamedBy, isEmpty } from './columns.js';
import type { RowConverter } from './rows.js';

/** The group of the rows that have no value in the column. */
const NO_GROUP = '(none)';
const MAX_LISTED_MODELS = 1000;

/** Returns the placeholders of `--model` that name columns, such as `row.model`. */
export function modelPlaceholders(model: string | undefined): string[] {
  return placeholdersIn([model ?? '']).filter((name) => name.startsWith('row.'));
}

/** Gives each row its group and its model, from the columns that `--group-by` and `--model` name. */
export class RowLabels {
  readonly groups = new Set<string>();
  readonly models = new Set<string>();
  readonly columns: string[];
  private readonly placeholders: string[];
  private firstColumns: string | null = null;

  constructor(
    private readonly groupColumn: string | null,
    private readonly model: string | undefined,
  ) {
    this.placeholders = modelPlaceholders(model);
    this.columns = [...(groupColumn === null ? [] : [groupColumn]), ...this.placeholders.map(columnNamedBy)];
  }

  uses(column: string): boolean {
    return this.columns.some((own) => columnKey(own) === columnKey(column));
  }

  around(rows: RowConverter): RowConverter {
    if (this.columns.length === 0) return rows;
    return {
      forWarmup: rows.forWarmup?.bind(rows),
      get trace() {
        return rows.trace;
      },
      make: (record, note) => {
        const row = rows.make(record, note);
        const fields = isRecord(record.value) ? record.value : {};
        return row && { ...row, ...this.groupOf(fields), ...this.modelOf(fields) };
      },
    };
  }

  /** Call this once every row is read. It refuses a column of groups in which no row had a value. */
  check(name: string): void {
    if (this.groups.size !== 1 || !this.groups.has(NO_GROUP)) return;
    throw new UsageError(
      `${name} has no values in a column "${oneLine(this.groupColumn ?? '')}". Its first row has: ${this.firstColumns}.\nGive --group-by one of those, worker or turn.`,
    );
  }

  private groupOf(fields: Record<string, unknown>): Pick<Row, 'group'> {
    if (this.groupColumn === null) return {};
    this.firstColumns ??= columnList(fields);
    const group = oneLine(textIn(fields, this.groupColumn) ?? '') || NO_GROUP;
    if (this.groups.add(group).size <= MAX_GROUPS) return { group };
    throw new BadRow(
      `"${oneLine(this.groupColumn)}" has more than ${MAX_GROUPS} different values, which are too many groups.\nGive --group-by a column with fewer values.`,
    );
  }

  private modelOf(fields: Record<string, unknown>): Pick<Row, 'model'> {
    if (this.placeholders.length === 0) return {};
    const values = this.placeholders.map((placeholder): [string, string] => {
      const text = textIn(fields, columnNamedBy(placeholder));
      if (text !== null) return [placeholder, text];
      throw new BadRow(
        `it has no value for {${oneLine(placeholder)}} in --model. It has: ${columnList(fields)}.\nCheck --model, or fix the row.`,
      );
    });
    const model = fill(this.model ?? '', new Map(values));
    if (this.models.size < MAX_LISTED_MODELS) this.models.add(model);
    return { model };
  }
}

/** A row of an OpenAI batch file has its model under `body`. */
function textIn(fields: Record<string, unknown>, column: string): string | null {
  const cell = cellOf(fields, column) ?? (isRecord(fields.body) ? cellOf(fields.body, column) : undefined);
  if (isEmpty(cell)) return null;
  return typeof cell === 'string' ? cell.trim() : stringifyExact(cell);
}
