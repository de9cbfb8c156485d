import { isDeepStrictEqual } from 'node:util';
import { oneLine } from '../util/text.js';
import { asNumber, isRecord } from '../util/values.js';
import { COLUMN_RULES } from './column-rules.js';
import { BadRow, cellOf, columnKey, findColumn, isEmpty, type Omission } from './columns.js';
import type { FileRecord, FileRecords } from './file-record.js';
import { unpacked } from './json-rows.js';
import { TIME_COLUMNS } from './timestamps.js';

export const ID_COLUMNS = ['conversation_id', 'session_id', 'chat_id', 'thread_id'];
const ORDER_COLUMNS = ['turn', 'turn_id', 'turn_index'];
const MESSAGE_COLUMNS = ['role', 'content', 'text', 'tool_calls', 'tool_call_id', 'name'];
const TEXT_COLUMNS = ['text', 'content', 'prompt'];
/** The columns of a file with a row for each turn. */
export const TURN_RECORD_COLUMNS = [...ID_COLUMNS, ...ORDER_COLUMNS, ...MESSAGE_COLUMNS];

type Fields = Record<string, unknown>;
type Joined = Pick<FileRecord, 'value' | 'omission'>;

/**
 * Joins the rows that share a conversation's id into one record, if the first row shows that the file has a row for each
 * turn. Without `multiTurn`, only rows of `role` and `content` are joined, since any other is a request by itself.
 */
export async function* joinedTurns(records: FileRecords, multiTurn: boolean): AsyncGenerator<FileRecord> {
  let joins: boolean | undefined;
  const conversations = new Map<string | FileRecord, FileRecord[]>();
  for await (const record of records) {
    joins ??= isTurn(record.value, multiTurn);
    if (!joins) {
      yield record;
      continue;
    }
    const id = isRecord(record.value) ? cellOf(record.value, ...ID_COLUMNS) : null;
    const key = isEmpty(id) ? record : String(id);
    const rows = conversations.get(key) ?? [];
    conversations.set(key, rows);
    rows.push(record);
  }
  for (const rows of conversations.values()) {
    // The getters let the loader add the row's position to an error.
    let joined: Joined | undefined;
    const join = (): Joined => {
      joined ??= joinRows(rows.map(({ value }) => value));
      return joined;
    };
    yield {
      ...(rows[0] as FileRecord),
      get value(): unknown {
        return join().value;
      },
      get omission(): Omission | undefined {
        return join().omission;
      },
    };
  }
}

function isTurn(value: unknown, multiTurn: boolean): boolean {
  const keys = isRecord(value) ? Object.keys(value).map(columnKey) : [];
  const has = (...names: string[]): boolean => names.some((name) => keys.includes(columnKey(name)));
  if (!has(...ID_COLUMNS) || has('messages', 'conversations', 'conversation', 'turns')) return false;
  return multiTurn
    ? has(...TEXT_COLUMNS)
    : has('role') && has('content') && !has('prompt', 'text', 'input', 'question');
}

/** Any other column of a conversation comes from its first row. */
function joinRows(values: unknown[]): Joined {
  if (!values.every(isRecord)) throw new BadRow('the row is not an object.\nFix or remove it.');
  const orderOf = (row: Fields): number => asNumber(cellOf(row, ...ORDER_COLUMNS)) ?? 0;
  const rows = values.toSorted((a, b) => orderOf(a) - orderOf(b));
  const [first = {}] = rows;
  const hasRoles = findColumn(first, 'role') !== undefined;
  const own = hasRoles ? MESSAGE_COLUMNS : [...TEXT_COLUMNS, ...COLUMN_RULES.lengths.map(({ name }) => name)];
  const joined = [...ID_COLUMNS, ...ORDER_COLUMNS, ...own].map(columnKey);
  const shared = Object.entries(first).filter(([name]) => !joined.includes(columnKey(name)));
  const partOf = (row: Fields): Fields =>
    Object.fromEntries(
      own.flatMap((name) => {
        const cell = cellOf(row, name);
        return isEmpty(cell) ? [] : [[name, name === 'tool_calls' ? unpacked(cell) : cell]];
      }),
    );
  const value = { ...Object.fromEntries(shared), [hasRoles ? 'messages' : 'turns']: rows.map(partOf) };
  const differing = firstDifferingColumn(rows, [...joined, ...TIME_COLUMNS.map(columnKey)]);
  if (differing === undefined) return { value };
  const rule = `A conversation takes "${oneLine(differing)}" from its first row, and ignores the other values of its later rows.`;
  return { value, omission: { code: 'values_ignored', rule } };
}

/** Finds a column in which a later row has another value than the first row. It passes over the `skipped` keys. */
function firstDifferingColumn([first = {}, ...later]: Fields[], skipped: string[]): string | undefined {
  const differs = ([name, cell]: [string, unknown]): boolean =>
    !skipped.includes(columnKey(name)) && !isEmpty(cell) && !isDeepStrictEqual(cell, first[name]);
  return later.flatMap((row) => Object.entries(row)).find(differs)?.[0];
}
