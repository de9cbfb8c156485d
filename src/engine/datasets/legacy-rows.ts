// How benchtop 0.1.0 read rows. A session that it started is continued with the same rows, which its digest proves.
import type { Row } from '../protocol/dataset.js';
import { mapLongIntegers } from '../util/json-exact.js';
import { isRecord } from '../util/values.js';
import type { ColumnRules } from './column-rules.js';
import { withoutNulls } from './conversation.js';
import { REQUEST_LENGTH_COLUMNS } from './lengths.js';
import { type RequestField, SAMPLING_COLUMNS } from './request-fields.js';
import type { RowConverter } from './rows.js';
import { MOONCAKE } from './traces.js';

const NUMBER: RequestField = {
  expected: 'a number',
  needsChat: false,
  read(cell) {
    const number = typeof cell === 'string' ? Number(cell.replace(',', '.')) : cell;
    return Number.isFinite(number) ? number : undefined;
  },
};
const PROMPT_FIELDS = Object.fromEntries(SAMPLING_COLUMNS.map((name) => [name, NUMBER]));
const CONVERSATION_FIELDS = {
  ...PROMPT_FIELDS,
  tools: asWritten('a list', (cell) => Array.isArray(cell) && cell.length > 0),
  tool_choice: asWritten('text or an object', (cell) => typeof cell === 'string' || isRecord(cell)),
  parallel_tool_calls: asWritten('true or false', (cell) => typeof cell === 'boolean'),
  response_format: asWritten('an object', isRecord),
  reasoning_effort: asWritten('text', (cell) => typeof cell === 'string'),
  chat_template_kwargs: asWritten('an object', isRecord),
  stop: asWritten('text or a list', (cell) => typeof cell === 'string' || Array.isArray(cell)),
};

export const LEGACY_RULES: ColumnRules = {
  system: ['system', 'system_prompt'],
  images: [],
  traces: [MOONCAKE],
  lengths: REQUEST_LENGTH_COLUMNS,
  fields: (isConversation) => (isConversation ? CONVERSATION_FIELDS : PROMPT_FIELDS),
  parts: (parts) => parts,
};

/** Makes the same rows, but rounds every long integer. */
export function roundingRows(rows: RowConverter): RowConverter {
  return {
    forWarmup: rows.forWarmup?.bind(rows),
    make(record, note) {
      const row = rows.make({ ...record, value: mapLongIntegers(record.value, Number) }, note);
      if (row?.trace !== undefined) row.trace.blockIds = row.trace.blockIds.map(Number);
      return mapLongIntegers(row, Number) as Row | null;
    },
  };
}

function asWritten(expected: string, accepts: (cell: unknown) => boolean): RequestField {
  return { expected, needsChat: true, read: (cell) => (accepts(cell) ? withoutNulls(cell) : undefined) };
}
