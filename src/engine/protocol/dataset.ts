import type { GpuNeed, JobCommand } from './jobs.js';

/** An id that a number cannot hold exactly is the text of its digits. */
export type BlockId = number | string;

/** The input of one sample. It may hold `LongInteger`s, so write it with `stringifyExact`. */
export interface Row {
  /** For a model server, a prompt or a list of chat messages. Otherwise the row as the file has it. */
  input: unknown;
  /** The value of each placeholder in a job's command that names a column. */
  words?: Record<string, string>;
  /** An added job's own command, which replaces the session's. */
  command?: JobCommand;
  /** What an added job needs of the GPUs, in place of the session's flags. */
  need?: Partial<GpuNeed>;
  /** The length of reply that the row asks for. If `exact`, as in a trace, the server is told not to stop sooner. */
  output?: { tokens: number; exact: boolean; field?: 'max_completion_tokens' };
  /** More fields for its request, such as the `tools` of a batch file. */
  body?: Record<string, unknown>;
  /** With `--group-by COLUMN`, this is the row's value in that column. */
  group?: string;
  /** The model to ask for, if `--model` names a column. */
  model?: string;
  /** In a conversation, `input` is the first turn, and these follow it. */
  laterTurns?: Turn[];
  /** A row of a trace has no text. It is written to this length, in blocks of 512 tokens by default; equal ids get equal text. */
  trace?: { inputTokens: number; blockIds: BlockId[]; blockTokens?: number };
}

/** A turn of a conversation after its first. */
export interface Turn extends Pick<Row, 'output'> {
  /** The messages that it adds to the history. If they start with the assistant's, that replaces the model's reply. */
  messages: { role: string; content?: unknown }[];
}

export interface Dataset {
  /** How many rows one pass has. */
  readonly size: number;
  /**
   * The row for a sample's id, and its number in the file, from 0. The same id always gets the same row. Warm-up
   * samples have negative ids.
   */
  rowFor(sample: number): { number: number; row: Row };
  /** Returns when a sample is due under `--replay`, counted from the first. It never decreases. */
  dueMs?(sample: number): number;
  close(): void;
}

/** Returns a row's input as chat messages. A plain prompt is one message from the user. */
export function asMessages(input: Row['input']): Record<string, unknown>[] {
  return Array.isArray(input) ? input : [{ role: 'user', content: input }];
}

export function turnCount({ laterTurns = [] }: Row): number {
  return 1 + laterTurns.length;
}
