import type { Row } from '../protocol/dataset.js';
import type { ApiName } from '../protocol/plan.js';
import { oneLine } from '../util/text.js';
import { isRecord } from '../util/values.js';
import type { ColumnRules } from './column-rules.js';
import {
  BadRow,
  ColumnUse,
  cellOf,
  columnKey,
  columnList,
  findColumn,
  isEmpty,
  missingInLaterRow,
  type OnOmission,
  shown,
} from './columns.js';
import { type Message, promptMessages, toMessage, withoutNulls } from './conversation.js';
import type { FileInfo, FileRecord, WantedColumns } from './file-record.js';
import { unpacked } from './json-rows.js';
import { outputOf, REQUEST_LENGTH_COLUMNS } from './lengths.js';
import { type Prompt, RequestColumns } from './request-columns.js';
import type { RowMaker } from './rows.js';
import { checkedTokenIds, isTokenIds, TOKEN_ID_COLUMNS } from './token-ids.js';
import {
  BLOCKS_COLUMN,
  DEFAULT_BLOCK_TOKENS,
  type TraceFormat,
  traceFormat,
  traceOf,
  traceOutputOf,
  warmupTrace,
} from './traces.js';
import { warmupTag } from './warmup.js';

const CHAT_COLUMNS = ['messages', 'conversations', 'conversation'];
/** A table holds these columns' lists as JSON text. */
const LIST_COLUMNS = [...CHAT_COLUMNS, ...TOKEN_ID_COLUMNS].map(columnKey);
const PROMPT_COLUMNS = [...CHAT_COLUMNS, 'prompt', 'text', 'text_input', 'input', 'question', 'instruction', 'turns'];
/** benchtop sets these fields of a request itself. */
const OWN_FIELDS = ['model', 'stream', 'stream_options', ...REQUEST_LENGTH_COLUMNS.map(({ name }) => name)].map(
  columnKey,
);
/** The columns that make a row of an OpenAI batch file. */
const BATCH_COLUMNS = ['custom_id', 'method', 'url', 'body'];

type Fields = Record<string, unknown>;

interface PromptOptions {
  column: string | null;
  api: ApiName;
  seed: number;
  found: FileInfo;
  rules: ColumnRules;
  /** Paths of images are relative to this folder. */
  folder: string;
  /** The size of a trace's blocks. */
  blockTokens?: number;
}

interface BuiltRow {
  row: Row;
  used: (string | undefined)[];
}

/** Makes rows for a model server. Unless `--column` is given, the first row decides the prompt's column. */
export class PromptRows implements RowMaker {
  readonly expected: WantedColumns;
  /** This is `null` unless the rows give their prompts' lengths instead of text. */
  trace: TraceFormat | null = null;
  column: string | null;
  readonly lengthColumns = new Set<string>();
  readonly columnUse = new ColumnUse();
  readonly requestColumns: RequestColumns;
  private readonly isNamed: boolean;
  private readonly phrases = new Set<string>();
  private count = 0;
  private hasFoundColumn = false;

  constructor(private readonly options: PromptOptions) {
    const { column, rules, folder } = options;
    this.column = column;
    this.isNamed = column !== null;
    if (column !== null) this.trace = traceFormat(column, rules.traces);
    const traceColumns = rules.traces.map(({ input }) => input);
    const columns = column === null ? [...PROMPT_COLUMNS, ...traceColumns, ...TOKEN_ID_COLUMNS] : [column];
    this.requestColumns = new RequestColumns(rules, folder);
    const lengths = rules.lengths.map(({ name }) => name);
    const others = [
      ...lengths,
      ...this.requestColumns.names.values(),
      BLOCKS_COLUMN,
      ...rules.traces.flatMap(({ output }) => output ?? []),
      ...BATCH_COLUMNS,
    ];
    this.expected = { columns, others, lines: false };
  }

  get detected(): string[] {
    return [...this.phrases];
  }

  make({ value }: FileRecord, note: OnOmission): Row | null {
    this.count++;
    if (typeof value === 'string' || Array.isArray(value)) {
      const input = this.promptIn(value, 'prompt', note);
      return input === null ? null : { input };
    }
    if (!isRecord(value))
      throw new BadRow('the row is not an object.\nWrite each row as an object, such as {"prompt": "Hello"}.');
    const request = this.requestIn(value);
    const fields = request ?? value;
    const column = this.columnIn(fields);
    const built = request === null ? this.plainRow(fields, column, note) : this.batchRow(value, request, column, note);
    if (built === null) return null;
    const lengths = request === null ? this.options.rules.lengths : REQUEST_LENGTH_COLUMNS;
    const length = this.trace ? traceOutputOf(fields, this.trace, lengths, note) : outputOf(fields, lengths, note);
    const { row, used } = built;
    this.columnUse.add(value, [...used, length?.column]);
    if (length === null) return row;
    this.lengthColumns.add(length.column);
    return { ...row, output: length.output };
  }

  forWarmup(row: Row, sample: number): Row {
    if (row.trace !== undefined) return { ...row, trace: warmupTrace(row.trace, sample) };
    if (isTokenIds(row.input)) return { ...row, input: row.input.toReversed() };
    const tag = warmupTag(this.options.seed, sample);
    if (!Array.isArray(row.input)) return { ...row, input: `${tag}${row.input}` };
    const [first, ...rest] = row.input as [Message, ...Message[]];
    const content = Array.isArray(first.content)
      ? [{ type: 'text', text: tag }, ...first.content]
      : `${tag}${first.content ?? ''}`;
    return { ...row, input: [{ ...first, content }, ...rest] };
  }

  /** Returns the request, if this is a row of an OpenAI batch file. */
  private requestIn(record: Fields): Fields | null {
    if (this.isNamed && findColumn(record, ...this.expected.columns) !== undefined) return null;
    const body = cellOf(record, 'body');
    if (!isRecord(body)) return null;
    const url = cellOf(record, 'url');
    if (typeof url === 'string' && !/completions\/?$/i.test(url.trim()))
      throw new BadRow(
        `it is a request to ${shown(url)}.\nKeep only those to /v1/chat/completions or /v1/completions.`,
      );
    return withoutNulls(body);
  }

  /** Returns the column that holds the prompt. */
  columnIn(fields: Fields): string {
    let column = this.column === null ? findColumn(fields, ...this.expected.columns) : findColumn(fields, this.column);
    if (column === undefined) throw this.missingColumn(fields);
    this.hasFoundColumn = true;
    if (this.column !== null) return column;
    // In Alpaca's layout, the input is only the instruction's material, and the text holds the answer too.
    const key = columnKey(column);
    if (key === 'input' || (key === 'text' && findColumn(fields, 'input', 'context', 'output', 'response')))
      column = findColumn(fields, 'instruction') ?? column;
    this.trace = traceFormat(column, this.options.rules.traces);
    this.column = column;
    return column;
  }

  private missingColumn(fields: Fields): BadRow {
    const { column } = this;
    if (column !== null && this.hasFoundColumn) return missingInLaterRow(fields, column);
    const missing = column === null ? 'no column looks like a prompt' : `there is no column "${oneLine(column)}"`;
    const step = ['CSV', 'TSV'].includes(this.options.found.format ?? '')
      ? `If the file has no header, add one with "${oneLine(column ?? 'prompt')}" in it, or rename the file to .txt if each line is a prompt. If it has one, name the prompt's column with --column.`
      : "Name the prompt's column with --column, or fix the row.";
    const toRank = findColumn(fields, 'documents') ? ' For documents to rank, add --api rerank.' : '';
    return new BadRow(`${missing}. It has: ${columnList(fields)}.\n${step}${toRank}`);
  }

  private plainRow(fields: Fields, column: string, note: OnOmission): BuiltRow | null {
    if (this.trace !== null) {
      this.phrases.add(`a trace with prompt lengths in "${column}"`);
      const { blockTokens = DEFAULT_BLOCK_TOKENS } = this.options;
      const trace = traceOf(fields, { column, row: this.count, blockTokens }, note);
      return trace && { row: { input: null, trace }, used: [column, findColumn(fields, BLOCKS_COLUMN)] };
    }
    const cell = LIST_COLUMNS.includes(columnKey(column)) ? unpacked(fields[column]) : fields[column];
    const input = this.promptIn(cell, column, note);
    if (input === null) return null;
    this.phrases.add(
      `${isTokenIds(cell) ? 'token ids' : Array.isArray(cell) ? 'conversations' : 'prompts'} in "${column}"`,
    );
    const { row, used } = this.requestColumns.add(
      { input, column, isNamed: this.isNamed, api: this.options.api },
      fields,
      note,
    );
    for (const phrase of used.values()) this.phrases.add(phrase);
    return { row, used: [column, ...used.keys()] };
  }

  /** A batch request is sent as written, even if its last message is the assistant's. */
  private batchRow(record: Fields, request: Fields, column: string, note: OnOmission): BuiltRow {
    this.phrases.add(`batch requests with prompts in "${column}"`);
    const input = this.inputOf(request[column], column, note);
    if (input.length === 0) throw new BadRow(`"${column}" is empty.\nFix or remove the row.`);
    const kept = Object.entries(request).filter(([key]) => key !== column && !OWN_FIELDS.includes(columnKey(key)));
    const row = kept.length === 0 ? { input } : { input, body: Object.fromEntries(kept) };
    return { row, used: BATCH_COLUMNS.map((name) => findColumn(record, name)) };
  }

  private promptIn(cell: unknown, column: string, note: OnOmission): Prompt['input'] | null {
    const whole = this.inputOf(cell, column, note);
    return typeof whole === 'string' || isTokenIds(whole) ? whole : promptMessages(whole, note);
  }

  private inputOf(cell: unknown, column: string, note: OnOmission): Prompt['input'] {
    if (typeof cell === 'string' && !isEmpty(cell)) return cell;
    if (isTokenIds(cell)) return checkedTokenIds(cell, column, this.options.api);
    if (!Array.isArray(cell) || (cell.length > 0 && !isRecord(cell[0]))) {
      const found = isEmpty(cell) ? 'is empty' : 'is neither text nor a list of chat messages';
      throw new BadRow(`"${oneLine(column)}" ${found}.\nFix or remove the row, or choose another --column.`);
    }
    if (this.options.api === 'completions') throw new BadRow('it holds chat messages.\nLeave out --api completions.');
    return cell
      .map(toMessage)
      .map((message) =>
        Array.isArray(message.content)
          ? { ...message, content: this.options.rules.parts(message.content, note) }
          : message,
      );
  }
}
