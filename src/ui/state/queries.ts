import type { Query, QueryResult, Topic } from '../../engine/protocol/inspect.js';
import type { SampleCounts } from '../../engine/protocol/snapshot.js';

/** A query that the screen needs, and how often to repeat it. */
export interface QueryRequest {
  query: Query;
  everyMs: number;
}

export interface Answered<About extends Topic> {
  query: Query<About>;
  /** The answer is `undefined` if the query failed. */
  answer: QueryResult<About> | undefined;
  failure: string | null;
  /** The session's counts when it was asked. */
  counts: SampleCounts;
}

export type Answers = { [About in Topic]?: Answered<About> };
