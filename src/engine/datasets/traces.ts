import type { BlockId, Row } from '../protocol/dataset.js';
import { formatInteger, pluralize } from '../util/format.js';
import { isRecord } from '../util/values.js';
import { BadRow, cellOf, columnKey, findColumn, isEmpty, type OnOmission, shown } from './columns.js';
import { unpacked } from './json-rows.js';
import { type LengthColumn, MAX_TOKENS, outputOf, tokensIn } from './lengths.js';
import type { TimeUnit } from './time-units.js';

/** A kind of trace, which is known by the column with its prompts' lengths. */
export interface TraceFormat {
  input: string;
  /** The format's own column for the length of a reply. */
  output?: string;
  /** The unit of its timestamps, if they are numbers and the format defines it. */
  unit?: TimeUnit;
}

/** Many other traces follow Mooncake's format. */
export const MOONCAKE: TraceFormat = { input: 'input_length' };

export const TRACE_FORMATS: readonly TraceFormat[] = [
  MOONCAKE,
  // Azure's LLM inference traces.
  { input: 'ContextTokens', output: 'GeneratedTokens' },
  // BurstGPT.
  { input: 'Request tokens', output: 'Response tokens', unit: 's' },
  // Logs of a server's `usage`.
  { input: 'input_tokens' },
  { input: 'prompt_tokens', output: 'completion_tokens' },
];

export const BLOCKS_COLUMN = 'hash_ids';
export const DEFAULT_BLOCK_TOKENS = 512;

const ZERO = /^\s*0([.,]0+)?\s*$/;

type Trace = NonNullable<Row['trace']>;
type Fields = Record<string, unknown>;

export function traceFormat(column: string, formats: readonly TraceFormat[]): TraceFormat | null {
  return formats.find(({ input }) => columnKey(input) === columnKey(column)) ?? null;
}

/** Reads the prompt of a trace's row, or `null` if it has no tokens. A block without an id is shared with no other row. */
export function traceOf(
  record: Fields,
  { column, row, blockTokens }: { column: string; row: number; blockTokens: number },
  note: OnOmission,
): Trace | null {
  if (isZero(record[column])) {
    note({ code: 'rows_skipped', rule: 'A row whose prompt has 0 tokens is skipped.' });
    return null;
  }
  const inputTokens = tokensIn(record, column);
  const ids = blockIdsIn(record);
  checkBlockCount(ids.length, inputTokens, blockTokens, note);
  const blockIds = Array.from(
    { length: Math.ceil(inputTokens / blockTokens) },
    (_, block) => ids[block] ?? ownId(2 * row, block, blockTokens),
  );
  return blockTokens === DEFAULT_BLOCK_TOKENS ? { inputTokens, blockIds } : { inputTokens, blockIds, blockTokens };
}

/** Reads the length of the reply. A request that got none still cost its prompt, so it asks for the shortest reply. */
export function traceOutputOf(
  record: Fields,
  { output }: TraceFormat,
  others: readonly LengthColumn[],
  note: OnOmission,
): ReturnType<typeof outputOf> {
  const own = output === undefined ? undefined : findColumn(record, output);
  const column = own ?? findColumn(record, ...others.filter(({ exact }) => exact).map(({ name }) => name));
  if (column !== undefined && isZero(record[column])) {
    note({ code: 'reply_length_raised', rule: 'A row whose reply has 0 tokens asks for 1 token.' });
    return { column, output: { tokens: 1, exact: true } };
  }
  if (own === undefined || isEmpty(record[own])) return outputOf(record, others, note);
  return { column: own, output: { tokens: tokensIn(record, own), exact: true } };
}

/** Keeps the lengths, but uses blocks that no row and no other warm-up request has. */
export function warmupTrace(trace: Trace, sample: number): Trace {
  const { blockIds, blockTokens = DEFAULT_BLOCK_TOKENS } = trace;
  return { ...trace, blockIds: blockIds.map((_, block) => ownId(-2 * sample - 1, block, blockTokens)) };
}

function blockIdsIn(record: Fields): BlockId[] {
  const cell = cellOf(record, BLOCKS_COLUMN);
  const ids = isEmpty(cell) ? [] : unpacked(cell);
  if (!Array.isArray(ids) || !ids.every((id) => !Array.isArray(id) && !isRecord(id) && /^\d{1,20}$/.test(String(id))))
    throw new BadRow(`"${BLOCKS_COLUMN}" is ${shown(cell)}.\nMake it a list of whole numbers from 0 up.`);
  return ids
    .map(String)
    .map((digits) => (Number.isSafeInteger(Number(digits)) ? Number(digits) : String(BigInt(digits))));
}

/** Too few ids are no error, since some traces give ids only to the shared start of a prompt. */
function checkBlockCount(ids: number, tokens: number, blockTokens: number, note: OnOmission): void {
  const found = (): string => `${formatInteger(ids)} "${BLOCKS_COLUMN}" for ${pluralize(tokens, 'token')}`;
  if (ids > Math.ceil(tokens / blockTokens) + 1) {
    const step = ids > tokens ? 'Fix or remove the row.' : `Add --block-size ${fittingBlockSize(ids, tokens)}.`;
    throw new BadRow(`it has ${found()}, which is too many for blocks of ${pluralize(blockTokens, 'token')}.\n${step}`);
  }
  if (ids === 0 || ids >= Math.floor(tokens / blockTokens)) return;
  note({
    code: 'blocks_without_ids',
    rule: `Where a row has too few ids for blocks of ${pluralize(blockTokens, 'token')}, the rest of its prompt is shared with no other row.`,
    example: () => `${found()}, as with --block-size ${fittingBlockSize(ids, tokens)}`,
  });
}

/** Prefers a power of two. A last, partial block may have an id or not. */
function fittingBlockSize(ids: number, tokens: number): number {
  const powers = [Math.ceil, Math.floor].map((round) => 2 ** round(Math.log2(tokens / ids)));
  return powers.find((size) => Math.abs(tokens / size - ids) < 1) ?? Math.ceil(tokens / ids);
}

/** A file's ids are never negative. Rows are the even owners, and warm-up samples the odd ones. */
function ownId(owner: number, block: number, blockTokens: number): number {
  return -1 - owner * Math.ceil(MAX_TOKENS / blockTokens) - block;
}

function isZero(cell: unknown): boolean {
  return cell === 0 || (typeof cell === 'string' && ZERO.test(cell));
}
