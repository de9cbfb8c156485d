import { tokenCount } from '../json.js';

/** The most output tokens that these fields allow a choice. */
export function limitIn(fields: Record<string, unknown>): number | null {
  return tokenCount(fields.max_completion_tokens) ?? tokenCount(fields.max_tokens);
}

export interface Asked {
  choices: number;
  /** The most output tokens that the request allows, over all its choices. */
  limit: number | null;
  /** The server is told not to stop sooner. */
  exact: boolean;
}

/** What a body asks for, whichever flag or row put it there. */
export function askedBy(body: Record<string, unknown>): Asked {
  const choices = tokenCount(body.n) || 1;
  const each = limitIn(body);
  const exact = body.ignore_eos === true || body.min_tokens === each;
  return { choices, limit: each === null ? null : each * choices, exact };
}
