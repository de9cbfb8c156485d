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

/** One for each batch. */
export type FromThread = {
  error: { message: string; code: string | undefined } | null;
  /** It has written completed replies that came without a count of their tokens. */
  uncounted: boolean;
};

/** One for each query. */
export type QueryReply = { answer: QueryResult } | { unanswered: string };
