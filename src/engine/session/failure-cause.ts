import type { SampleError } from '../protocol/attempt.js';

/**
 * What a failed attempt suggests about the worker that it ran on.
 *
 * - `unreachable`: no connection could be made.
 * - `broken`: the worker answered with an error of its own.
 * - `overloaded`: it refused the request as one too many.
 * - `rejected`: it refused the request itself, so another one may well succeed.
 * - `shortage`: the machine could not start the job.
 * - `job`: the user's code failed soon after its start, through its own fault or the worker's.
 */
export type FailureCause = 'unreachable' | 'broken' | 'overloaded' | 'rejected' | 'shortage' | 'job';

/** Loading a framework and a model takes this long, and a faulty GPU shows by then. */
const QUICK_JOB_MS = 60_000;

/** A server that streams this much before it cuts a reply short is working, and the next reply may end well. */
const WORKING_CHUNKS = 16;

const CAUSES: [kinds: RegExp, cause: FailureCause][] = [
  [/^(connection_refused|unreachable)$/, 'unreachable'],
  [/^(http|status)_(429|503)$/, 'overloaded'],
  [/^(http|status)_(400|413|422)$/, 'rejected'],
  [/^(http|status)_\d+$/, 'broken'],
  [/^(connection_reset|connection_error|tls|stream_error|truncated|bad_response)$/, 'broken'],
  [/^(worker_error|out_of_resources)$/, 'broken'],
  [/^(exit_\d+|crashed|cuda_oom|killed_externally|not_started|target_error)$/, 'job'],
];

/** Returns `null` for a failure that says nothing about the worker, such as a timeout or one of benchtop's limits. */
export function causeOf({ kind, transient }: SampleError, durationMs: number, chunks: number): FailureCause | null {
  if (transient) return 'shortage';
  if (kind === 'truncated' && chunks >= WORKING_CHUNKS) return null;
  const cause = CAUSES.find(([kinds]) => kinds.test(kind))?.[1] ?? null;
  return cause === 'job' && durationMs > QUICK_JOB_MS ? null : cause;
}
