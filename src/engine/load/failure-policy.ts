import type { SampleError } from '../protocol/attempt.js';

/** How a worker is treated while its attempts fail in one way. */
export interface FailurePolicy {
  /** This many attempts in a row, in the order in which they were issued, must fail before the worker is rested. */
  streak: number;
  longestRestMs: number;
  /** When the worker counts as dead. Failing jobs have no such limit, since the next job may differ from them. */
  giveUp?: { afterMs: number; beforeFirstSuccessMs?: number; advice: string };
}

const CHECK_LOG = "Check the server's log.";

export const POLICIES = {
  /** No connection could be made. */
  unreachable: { streak: 1, longestRestMs: 500, giveUp: { afterMs: 10_000, advice: CHECK_LOG } },
  /** The worker answered with an error of its own. */
  broken: {
    streak: 5,
    longestRestMs: 2000,
    giveUp: { afterMs: 30_000, beforeFirstSuccessMs: 10_000, advice: CHECK_LOG },
  },
  /** The server refused the request as one too many. */
  overloaded: {
    streak: 5,
    longestRestMs: 5000,
    giveUp: { afterMs: 120_000, advice: "Check the server's log, and any rate limit or quota." },
  },
  /** The server refused the request itself, so another one may well succeed. */
  rejected: {
    streak: 32,
    longestRestMs: 2000,
    giveUp: {
      afterMs: 30_000,
      beforeFirstSuccessMs: 500,
      advice:
        'Change the prompts, --max-tokens or --extra-body to suit the server; --dry-run shows the first request. To go on past such failures, raise --max-error-rate.',
    },
  },
  /** The machine could not start the job. */
  shortage: {
    streak: 1,
    longestRestMs: 2000,
    giveUp: {
      afterMs: 30_000,
      beforeFirstSuccessMs: 10_000,
      advice:
        "Raise the limit on processes or open files (ulimit -u, ulimit -n, the cgroup's pids.max), or free some memory.",
    },
  },
  /** A job failed soon after its start with an error from the GPU, which may be full or faulty. */
  gpu: { streak: 5, longestRestMs: 60_000 },
  /** A job failed soon after its start in another way, most likely through its own parameters. */
  job: { streak: 5, longestRestMs: 2000 },
} satisfies Record<string, FailurePolicy>;

export type FailureCause = keyof typeof POLICIES;

/** Loading a framework and a model takes this long, and a faulty GPU shows by then. */
const QUICK_JOB_MS = 60_000;
/** A server that streams this much before it cuts a reply short is working, and the next reply may end well. */
const WORKING_CHUNKS = 16;
/** The user's program words these errors, so only their text can tell. */
const GPU_ERROR = /CUDA|cuda|CUBLAS|cuDNN|NCCL|\bHIP\b|\bGPUs?\b/;

/** Servers have no code for this in common, so only their message can tell. */
const CONTEXT_MESSAGE = /context (length|size|window)|maximum model length|prompt is too long/i;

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
export function causeOf(
  { kind, message, transient }: SampleError,
  durationMs: number,
  chunks: number,
): FailureCause | null {
  if (transient) return 'shortage';
  if (kind === 'truncated' && chunks >= WORKING_CHUNKS) return null;
  const cause = CAUSES.find(([kinds]) => kinds.test(kind))?.[1] ?? null;
  if (cause !== 'job') return cause;
  if (durationMs > QUICK_JOB_MS) return null;
  return kind === 'cuda_oom' || GPU_ERROR.test(message) ? 'gpu' : 'job';
}

/** A conversation that has outgrown the context says nothing against its server, so a later turn's refusal gets a kind of its own. */
export function withContextKind(error: SampleError | null): SampleError | null {
  const isRefusal = error !== null && /^(http_(400|413|422|500)|stream_error)$/.test(error.kind);
  return isRefusal && CONTEXT_MESSAGE.test(error.message) ? { ...error, kind: 'context_exceeded' } : error;
}
