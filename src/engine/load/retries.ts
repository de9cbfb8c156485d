import type { SampleError } from '../protocol/attempt.js';
import { nowMs } from '../util/clock.js';
import type { QueuedSample } from './sample-source.js';

/** Decides whether a failed attempt is retried, and when. A session that is stopping or out of time drops the retry. */
export function nextAttempt(
  { sample, attempt, retries }: QueuedSample,
  failedOn: string,
  error: SampleError,
): QueuedSample | null {
  // A job that the machine could not start has never run, so it uses up no retry.
  const left = error.transient ? retries : retries - 1;
  if (left < 0) return null;
  return {
    sample,
    attempt: attempt + 1,
    retries: left,
    failedOn,
    notBeforeMs: error.retryAfterMs && nowMs() + error.retryAfterMs,
  };
}
