import type { Warning } from '../protocol/report.js';
import { spoken } from '../protocol/text.js';
import type { Endpoint } from '../workers/endpoint.js';
import type { Worker } from '../workers/worker.js';
import { CircuitBreaker, type Failure, type Outage } from './circuit-breaker.js';
import { causeOf, type FailureCause } from './failure-cause.js';
import type { Landing } from './flights.js';

interface Limit {
  /** How long an outage may last before the worker counts as dead. */
  afterMs: number;
  advice: string;
}

/** Failing jobs have no limit, since the next job may differ from them. */
const LIMITS: Partial<Record<FailureCause, Limit>> = {
  unreachable: { afterMs: 10_000, advice: "Check the server's log." },
  broken: { afterMs: 30_000, advice: "Check the server's log." },
  overloaded: { afterMs: 120_000, advice: "Check the server's log, and any rate limit or quota." },
  rejected: {
    afterMs: 30_000,
    advice: 'Change the prompts, --max-tokens or --extra-body to suit the server. --dry-run shows the first request.',
  },
  shortage: {
    afterMs: 30_000,
    advice:
      "Raise the limit on processes or open files (ulimit -u, ulimit -n, the cgroup's pids.max), or free some memory.",
  },
};

/** While nothing has succeeded, the set-up is more likely wrong than the worker. */
const BEFORE_FIRST_SUCCESS_MS: Partial<Record<FailureCause, number>> = {
  rejected: 0,
  broken: 10_000,
  shortage: 10_000,
};
/** A shorter rest hardly changes the load. */
const WARN_AFTER_MS = 1000;

export interface HealthContext {
  workers: readonly Worker[];
  /** The user has allowed every sample to fail, so an error from a server is a result like any other. */
  failuresExpected: boolean;
  warn(warning: Warning): void;
}

/** Decides from the results which workers are fit for more samples, and gives up on those that stay unfit. */
export class WorkerHealth {
  /** Each start of a worker has an endpoint of its own, and so begins with a clean record. */
  private readonly breakers = new WeakMap<Endpoint, CircuitBreaker>();
  private readonly attempts = new Map<number, number>();
  private anySuccess = false;

  constructor(private readonly context: HealthContext) {}

  /** Its attempts that have failed since one last succeeded. */
  recentFailures({ endpoint }: Worker): number {
    return (endpoint && this.breakers.get(endpoint)?.recentFailures) ?? 0;
  }

  /** It takes samples, and no failure is held against it. */
  isHealthy(worker: Worker): boolean {
    return worker.accepting && this.recentFailures(worker) === 0;
  }

  admits(worker: Worker): boolean {
    const breaker = worker.endpoint && this.breakers.get(worker.endpoint);
    return !breaker || this.jobsAreAtFault(breaker.outage) || breaker.admits(worker.clock.read());
  }

  issued(sample: number, worker: Worker, endpoint: Endpoint): void {
    this.attempts.set(sample, this.breakerOf(endpoint).issue(worker.clock.read()));
  }

  /** With `measuresOverload`, the load is meant to be kept up, even if the server refuses a part of it. */
  learn({ attempt: { sample, issuedMs }, worker, endpoint, status, reply }: Landing, measuresOverload: boolean): void {
    const breaker = this.breakerOf(endpoint);
    const attempt = this.attempts.get(sample) ?? 0;
    this.attempts.delete(sample);
    const { error } = reply;
    const cause =
      status === 'failed' && error !== null ? causeOf(error, reply.endedMs - issuedMs, reply.chunkMs.length) : null;
    const isResult =
      cause === 'overloaded'
        ? measuresOverload
        : this.context.failuresExpected && (cause === 'rejected' || cause === 'broken');
    if (status === 'completed') {
      this.anySuccess = true;
      breaker.succeeded(attempt);
    } else if (error === null || cause === null || isResult) breaker.ended(attempt);
    else if (endpoint === worker.endpoint) this.failed(worker, endpoint, attempt, { cause, error });
  }

  private failed(worker: Worker, endpoint: Endpoint, attempt: number, failure: Failure): void {
    const breaker = this.breakerOf(endpoint);
    const atMs = worker.clock.read();
    // A dataset may have a long run of prompts that are too long, but each gets a message of its own.
    breaker.failed(attempt, failure, atMs, failure.cause === 'rejected' && this.anySuccess);
    const { retryAfterMs } = failure.error;
    if (retryAfterMs !== undefined) {
      breaker.restUntil(atMs + retryAfterMs);
      this.context.warn({
        code: 'rate_limited',
        message: `${worker.id} answered with Retry-After, so benchtop waited before sending it more. The load was lower than you asked for.`,
      });
    }
    const { outage } = breaker;
    if (outage === null || this.jobsAreAtFault(outage)) return;
    const lastedMs = atMs - outage.sinceMs;
    if (this.isHopeless(outage, lastedMs)) this.giveUp(worker, endpoint, outage, lastedMs);
    else if (lastedMs >= WARN_AFTER_MS) {
      this.context.warn({
        code: 'worker_failing',
        message: `${worker.id} failed again and again (${outage.error.kind}), so benchtop held work back from it until it recovered. The load was lower than you asked for.`,
      });
    }
  }

  /** Jobs that fail on every worker fail by themselves, and resting a worker would only delay the rest. */
  private jobsAreAtFault(outage: Outage | null): boolean {
    return outage?.cause === 'job' && !this.context.workers.some((worker) => this.isHealthy(worker));
  }

  private isHopeless({ cause }: Outage, lastedMs: number): boolean {
    // A running job gives its processes and memory back when it ends.
    if (cause === 'shortage' && this.context.workers.some((worker) => this.isHealthy(worker))) return false;
    const limitMs = (this.anySuccess ? undefined : BEFORE_FIRST_SUCCESS_MS[cause]) ?? LIMITS[cause]?.afterMs;
    return limitMs !== undefined && lastedMs >= limitMs;
  }

  private giveUp(worker: Worker, { url }: Endpoint, { cause, error }: Outage, lastedMs: number): void {
    const span = lastedMs < WARN_AFTER_MS ? '' : ` for ${spoken(1000 * Math.floor(lastedMs / 1000))}`;
    const note = cause === 'unreachable' ? `unreachable${span}` : `failing every attempt${span}`;
    const subject = url === null ? `Worker ${worker.id}` : `${url} (${worker.id})`;
    const evidence = cause === 'unreachable' ? error.message : `${error.kind}, "${error.message}"`;
    // A new start would get the same requests, and refuse them too.
    const remedy = cause === 'rejected' ? 'none' : 'if-allowed';
    worker.life?.fail({ note, message: `${subject} was ${note}: ${evidence}.\n${LIMITS[cause]?.advice}` }, remedy);
  }

  private breakerOf(endpoint: Endpoint): CircuitBreaker {
    const breaker = this.breakers.get(endpoint) ?? new CircuitBreaker();
    this.breakers.set(endpoint, breaker);
    return breaker;
  }
}
