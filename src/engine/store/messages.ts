import type { Query, QueryResult } from '../protocol/inspect.js';
import type { Batch } from './writer.js';

/** What the event store sends to its thread. */
export type ToThread = Batch | { id: number; query: Query } | 'close';

/** The thread's reply to a batch. */
export type FromThread = {
  error: { message: string; code: string | undefined } | null;
  /** The batch had completed replies that came without token counts. */
  uncounted: boolean;
};

export type QueryReply = { id: number } & ({ answer: QueryResult } | { unanswered: string });
