import type { BlockId, Row } from '../protocol/dataset.js';
import { formatInteger } from '../util/format.js';
import { oneLine } from '../util/text.js';
import { isRecord } from '../util/values.js';
import { BadRow, cellOf, findColumn, isEmpty, type OnOmission, shown, unusableValue } from './columns.js';
import { unpacked } from './json-rows.js';

/** A column that gives the length of a reply, or else its limit. */
export interface LengthColumn {
  name: string;
  exact: boolean;
}

/** Requests and traces use these names and nothing else does, so a bad value in one is an error. */
export const REQUEST_LENGTH_COLUMNS: readonly LengthColumn[] = [
  ...['output_tokens', 'output_length', 'output_len'].map((name) => ({ name, exact: true })),
  ...['max_completion_tokens', 'max_tokens'].map((name) => ({ name, exact: false })),
];
export const TRACE_COLUMN = 'input_length';
export const BLOCKS_COLUMN = 'hash_ids';

const MAX_TOKENS = 10_000_000;
const TOKEN_COUNT = `a number of tokens from 1 to ${formatInteger(MAX_TOKENS)}`;
export const BLOCK_TOKENS = 512;
const MAX_BLOCKS = Math.ceil(MAX_TOKENS / BLOCK_TOKENS);

type Trace = NonNullable<Row['trace']>;

export function outputOf(
  record: Record<string, unknown>,
  lengths: readonly LengthColumn[],
  note: OnOmission,
): { column: string; output: Row['output'] } | null {
  for (const length of lengths) {
    const { name, exact } = length;
    const column = findColumn(record, name);
    if (column === undefined || isEmpty(record[column])) continue;
    const tokens = REQUEST_LENGTH_COLUMNS.includes(length) ? tokensIn(record, column) : asTokens(record[column]);
    if (tokens === undefined) note(unusableValue(column, record[column], TOKEN_COUNT));
    else
      return { column, output: name === 'max_completion_tokens' ? { tokens, exact, field: name } : { tokens, exact } };
  }
  return null;
}

/** Reads the prompt of a row in a Mooncake trace. A block without an id is shared with no other row. */
export function traceOf(record: Record<string, unknown>, column: string, row: number): Trace {
  const inputTokens = tokensIn(record, column);
  const cell = cellOf(record, BLOCKS_COLUMN);
  const ids = isEmpty(cell) ? [] : unpacked(cell);
  if (!Array.isArray(ids) || !ids.every((id) => !Array.isArray(id) && !isRecord(id) && /^\d{1,20}$/.test(String(id))))
    throw new BadRow(`"${BLOCKS_COLUMN}" is ${shown(cell)}.\nMake it a list of whole numbers from 0 up.`);
  const count = Math.ceil(inputTokens / BLOCK_TOKENS);
  if (ids.length > count + 1) {
    throw new BadRow(
      `it has ${ids.length} "${BLOCKS_COLUMN}" for ${formatInteger(inputTokens)} tokens, but an id stands for ${BLOCK_TOKENS}.\nConvert the trace to blocks of that size.`,
    );
  }
  return {
    inputTokens,
    blockIds: Array.from({ length: count }, (_, block) =>
      block < ids.length ? blockIdOf(String(ids[block])) : ownId(2 * row, block),
    ),
  };
}

/** Keeps the lengths, but uses blocks that no row and no other warm-up request has. */
export function warmupTrace({ inputTokens, blockIds }: Trace, sample: number): Trace {
  return { inputTokens, blockIds: blockIds.map((_, block) => ownId(-2 * sample - 1, block)) };
}

/** A file's ids are never negative. Rows are the even owners, and warm-up samples the odd ones. */
function ownId(owner: number, block: number): number {
  return -1 - owner * MAX_BLOCKS - block;
}

function blockIdOf(digits: string): BlockId {
  return Number.isSafeInteger(Number(digits)) ? Number(digits) : String(BigInt(digits));
}

function tokensIn(record: Record<string, unknown>, column: string): number {
  const tokens = asTokens(record[column]);
  if (tokens !== undefined) return tokens;
  throw new BadRow(`"${oneLine(column)}" is ${shown(record[column])}.\nMake it ${TOKEN_COUNT}, in digits alone.`);
}

function asTokens(cell: unknown): number | undefined {
  // pandas writes 128.0 in a column with gaps. 1.000 may be a thousand.
  const isWritten = typeof cell === 'string' && /^\s*\d+([.,]00?|([.,]\d+)?e\+?\d+)?\s*$/i.test(cell);
  const tokens = isWritten ? Number(cell.replace(',', '.')) : cell;
  return typeof tokens === 'number' && Number.isInteger(tokens) && tokens >= 1 && tokens <= MAX_TOKENS
    ? tokens
    : undefined;
}
