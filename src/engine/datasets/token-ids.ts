import type { ApiName } from '../protocol/plan.js';
import { oneLine } from '../util/text.js';
import { BadRow } from './columns.js';

export const TOKEN_ID_COLUMNS = ['prompt_token_ids', 'input_ids', 'token_ids'];

/** Whether a prompt is a list of token ids, going by its first item. */
export function isTokenIds(prompt: unknown): prompt is number[] {
  return Array.isArray(prompt) && typeof prompt[0] === 'number';
}

export function checkedTokenIds(ids: number[], column: string, api: ApiName): number[] {
  if (!ids.every((id) => Number.isSafeInteger(id) && id >= 0))
    throw new BadRow(
      `"${oneLine(column)}" has a token id that is not a whole number of 0 or more.\nFix or remove the row.`,
    );
  if (api !== 'completions')
    throw new BadRow(
      `"${oneLine(column)}" holds token ids, which the ${api} API does not take.\nUse --api completions.`,
    );
  return ids;
}
