import type { Attempt } from '../protocol/attempt.js';
import type { Observation, TimedEvent } from '../protocol/events.js';
import type { Query, QueryResult } from '../protocol/inspect.js';
import type { MetricBatch } from '../protocol/metrics.js';

/** What one transaction writes. */
export interface Batch {
  attempts: Attempt[];
  events: TimedEvent[];
  observations: Observation[];
  metrics: ({ atMs: number; worker: string } & MetricBatch)[];
}

export type ToThread = Batch | { query: Query } | 'close';

/** The thread's reply to a batch. */
export type FromThread = {
  error: { message: string; code: string | undefined } | null;
  /** The batch had completed replies that came without token counts. */
  uncounted: boolean;
};

export type QueryReply = { answer: QueryResult } | { unanswered: string };
