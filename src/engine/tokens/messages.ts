import type { TokenCount } from '../protocol/events.js';

export interface TokenizerName {
  /** A file, a folder or a name on the hub. */
  name: string;
  /** The user gave it as the tokenizer. Otherwise it is only the model's name. */
  named: boolean;
  cwd: string;
}

/** What the tokenizer's process does, one request at a time. */
export interface TokenizerApi {
  load(wanted: TokenizerName): Promise<null>;
  /** Those of the words that are one token each in any order, or `null` if they are too few to write with. */
  singleWords(words: readonly string[]): string[] | null;
  /** Counts the next few uncounted replies in an `events.db`. The position stays once there are none. */
  countReplies(from: { path: string; after: number }): { counts: TokenCount[]; position: number };
}

export type TokenizerRequest = { id: number; name: keyof TokenizerApi; argument: unknown };
export type TokenizerReply = { id: number } & ({ value: unknown } | { cause: string });
