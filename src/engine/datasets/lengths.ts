import type { Row } from '../protocol/dataset.js';
import { formatInteger } from '../util/format.js';
import { oneLine } from '../util/text.js';
import { BadRow, findColumn, isEmpty, type OnOmission, shown, unusableValue } from './columns.js';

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

export const MAX_TOKENS = 10_000_000;
const TOKEN_COUNT = `a number of tokens from 1 to ${formatInteger(MAX_TOKENS)}`;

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

export function tokensIn(record: Record<string, unknown>, column: string): number {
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
