import type { SampleError, SampleStatus } from '../protocol/attempt.js';
import { type Blob, doublesOf } from './blobs.js';
import type { Db } from './schema.js';

/** What happened when in one attempt. */
export interface AttemptTimes {
  sample: number;
  attempt: number;
  worker: string;
  /** These two are `null` if the engine died while it was in flight. */
  status: SampleStatus | null;
  endedMs: number | null;
  issuedMs: number;
  sentMs: number | null;
  chunkMs: Float64Array;
  outputTokens: number | null;
  error: SampleError | null;
}

type Stored = Omit<AttemptTimes, 'chunkMs' | 'error'> & { chunkMs: Blob; error: string | null };

/** Every attempt after the warm-up, also those that a later one replaced, in the order of their issue. */
export function* readAttemptTimes(db: Db): Generator<AttemptTimes> {
  const query = `SELECT sample, attempt, worker, status, ended_ms AS endedMs, issued_ms AS issuedMs, sent_ms AS sentMs,
    chunk_ms AS chunkMs, output_tokens AS outputTokens, error FROM attempts WHERE sample >= 0 ORDER BY issued_ms`;
  for (const row of db.prepare(query).iterate() as Iterable<Stored>)
    yield { ...row, chunkMs: doublesOf(row.chunkMs), error: JSON.parse(row.error ?? 'null') };
}
