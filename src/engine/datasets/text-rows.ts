import type { Row } from '../protocol/dataset.js';
import { oneLine } from '../util/text.js';
import { isRecord } from '../util/values.js';
import {
  BadRow,
  ColumnUse,
  cellOf,
  columnKey,
  columnList,
  findColumn,
  isEmpty,
  missingInLaterRow,
  type Omission,
  type OnOmission,
} from './columns.js';
import type { FileRecord, WantedColumns } from './file-record.js';
import { unpackedTexts } from './json-rows.js';
import type { RowMaker } from './rows.js';
import { warmupTag } from './warmup.js';

const LIST_COLUMNS = ['documents', 'texts', 'passages', 'inputs', 'sentences'];
const TEXT_COLUMNS = ['input', 'text', 'prompt', 'document', 'passage', 'sentence', 'content'];
const QUERY_COLUMNS = ['query', 'question'];

const OWN_LIST: Omission = {
  code: 'batch_size_differs',
  rule: "A row's own list is one request: --batch-size cuts a longer list, and does not fill up a shorter one.",
};

interface TextOptions {
  column: string | null;
  needsQuery: boolean;
  batchSize: number | null;
  seed: number;
}

interface Cells {
  cell: unknown;
  query?: unknown;
  /** The other fields of a batch file's request. */
  body?: Row['body'];
}

/** Makes rows for embeddings and rerank. A row is one text, which is batched later, or a whole request. */
export class TextRows implements RowMaker {
  readonly expected: WantedColumns;
  readonly columnUse = new ColumnUse();
  column: string | null;
  hasRequests = false;
  private queryColumn: string | undefined;
  private count = 0;
  private hasFoundColumn = false;

  constructor(private readonly options: TextOptions) {
    this.column = options.column;
    const columns = this.column === null ? [...LIST_COLUMNS, ...TEXT_COLUMNS, ...QUERY_COLUMNS] : [this.column];
    this.expected = { columns, others: [...QUERY_COLUMNS, 'body'], lines: false };
  }

  get detected(): string[] {
    if (this.column === null) return [];
    const column = `in "${this.column}"`;
    if (this.queryColumn !== undefined) return [`queries in "${this.queryColumn}"`, `documents ${column}`];
    return [`${this.hasRequests ? 'lists of texts' : 'texts'} ${column}`];
  }

  make({ value }: FileRecord, note: OnOmission): Row {
    const cells = isRecord(value) ? this.cellsIn(value) : { cell: value };
    return { ...this.rowOf(cells, note), ...(cells.body && { body: cells.body }) };
  }

  private rowOf({ cell, query }: Cells, note: OnOmission): Row {
    const texts = this.textsIn(cell, note);
    const isFirst = this.count++ === 0;
    if (!this.options.needsQuery) {
      this.hasRequests ||= Array.isArray(texts);
      return { input: texts };
    }
    if (isFirst) this.hasRequests = Array.isArray(texts) || query !== undefined;
    if (!this.hasRequests && typeof texts === 'string') return { input: texts };
    if (!this.hasRequests) throw new BadRow('it has a list, and the first row has one text.\nGive all rows one form.');
    if (typeof query !== 'string' || isEmpty(query))
      throw new BadRow('it has documents but no query.\nAdd the text to rank them by, in a column "query".');
    return { input: { query, documents: Array.isArray(texts) ? texts : this.limited([texts], note) } };
  }

  forWarmup(row: Row, sample: number): Row {
    const tag = warmupTag(this.options.seed, sample);
    const { input } = row;
    if (isRecord(input)) return { ...row, input: { ...input, query: `${tag}${input.query}` } };
    return { ...row, input: Array.isArray(input) ? input.map((text) => `${tag}${text}`) : `${tag}${input}` };
  }

  /** A row of an OpenAI batch file keeps its request under `body`. */
  private cellsIn(record: Record<string, unknown>): Cells {
    const bodyColumn = findColumn(record, 'body');
    const body = bodyColumn && record[bodyColumn];
    const fields = isRecord(body) ? body : record;
    const column = findColumn(fields, ...(this.column === null ? this.expected.columns : [this.column]));
    if (column === undefined) throw this.missingColumn(fields);
    this.hasFoundColumn = true;
    this.column ??= column;
    const found = this.options.needsQuery ? findColumn(fields, ...QUERY_COLUMNS) : undefined;
    const queryColumn = found === column ? undefined : found;
    if (this.count === 0) this.queryColumn = queryColumn;
    this.columnUse.add(record, fields === record ? [column, this.queryColumn] : [bodyColumn]);
    const cell = LIST_COLUMNS.includes(columnKey(column)) ? unpackedTexts(fields[column]) : fields[column];
    const others =
      fields === record
        ? []
        : Object.entries(fields).filter(([name]) => ![column, queryColumn, 'model'].includes(name));
    return {
      cell,
      query: queryColumn && fields[queryColumn],
      ...(others.length > 0 && { body: Object.fromEntries(others) }),
    };
  }

  private missingColumn(fields: object): BadRow {
    const { column } = this;
    if (column !== null && this.hasFoundColumn) return missingInLaterRow(fields, column);
    const missing = column === null ? 'no column looks like a text' : `there is no column "${oneLine(column)}"`;
    return new BadRow(
      `${missing}. It has: ${columnList(fields)}.\nName the texts' column with --column, or fix the row.`,
    );
  }

  private textsIn(cell: unknown, note: OnOmission): string | string[] {
    const texts = [cell].flat().map((item) => (isRecord(item) ? cellOf(item, 'text') : item));
    if (texts.length === 0 || !texts.every((text): text is string => typeof text === 'string' && !isEmpty(text))) {
      const what = this.column === null ? 'the row' : `"${oneLine(this.column)}"`;
      throw new BadRow(
        `${what} is neither a text nor a list of texts, or one is empty.\nFix or remove the row, or choose another --column.`,
      );
    }
    return Array.isArray(cell) ? this.limited(texts, note) : texts.join('');
  }

  private limited(texts: string[], note: OnOmission): string[] {
    const { batchSize } = this.options;
    if (batchSize !== null && texts.length !== batchSize) note(OWN_LIST);
    return texts.slice(0, batchSize ?? undefined);
  }
}
