import type { EndedSample } from '../protocol/attempt.js';
import type { Endpoint } from '../protocol/endpoint.js';
import type { Warning } from '../protocol/report.js';
import { formatDuration } from '../util/format.js';
import type { Worker } from '../workers/worker.js';
import { CircuitBreaker, type Failure, type Outage } from './circuit-breaker.js';
import { causeOf, type FailureCause, type FailurePolicy, POLICIES } from './failure-policy.js';

/** A shorter rest hardly delays a queue of jobs. */
const NOTABLE_JOB_REST_MS = 1000;

interface HealthContext {
  workers: readonly Worker[];
  /** The user has allowed every sample to fail, so an error from a server is a result like any other. */
  failuresExpected: boolean;
  /** Whether the failures so far still fit `--max-error-rate`. */
  withinErrorBudget(): boolean;
  warn(warning: Warning): void;
}

/** Decides from the results which workers are fit for more samples, and gives up on those that stay unfit. */
export class WorkerHealth {
  /** Each start of a worker has an endpoint of its own, and so begins with a clean record. */
  private breakers = new WeakMap<Endpoint, CircuitBreaker>();
  private readonly attempts = new Map<number, number>();
  private anySuccess = false;

  constructor(private readonly context: HealthContext) {}

  forgetPast(): void {
    this.breakers = new WeakMap();
    this.anySuccess = false;
  }

  /** Counts the worker's attempts that have failed since one last succeeded. */
  recentFailures({ endpoint }: Worker): number {
    return (endpoint && this.breakers.get(endpoint)?.recentFailures) ?? 0;
  }

  /** Says whether the worker takes samples and has no recent failure. */
  isHealthy(worker: Worker): boolean {
    return worker.accepting && this.recentFailures(worker) === 0;
  }

  /** A crashing server still finishes its old requests, so only a later attempt shows that it has recovered. */
  hasRecoveredFrom(sample: number, worker: Worker): boolean {
    return this.isHealthy(worker) && !(worker.endpoint && this.breakers.get(worker.endpoint)?.holdsFailureOf(sample));
  }

  admits(worker: Worker): boolean {
    const breaker = worker.endpoint && this.breakers.get(worker.endpoint);
    return !breaker || this.jobsAreAtFault(breaker.outage) || breaker.admits(worker.clock.read());
  }

  issued(sample: number, worker: Worker, endpoint: Endpoint): void {
    this.attempts.set(sample, this.breakerOf(endpoint).issue(worker.clock.read()));
  }

  /** With `measuresOverload`, the load is meant to be kept up, even if the server refuses a part of it. */
  learn(ended: EndedSample, worker: Worker, endpoint: Endpoint, measuresOverload: boolean): void {
    const { sample, status, error, issued_ms: issuedMs } = ended;
    const breaker = this.breakerOf(endpoint);
    const attempt = this.attempts.get(sample) ?? 0;
    this.attempts.delete(sample);
    const cause =
      status === 'failed' && error !== null
        ? causeOf(error, (ended.ended_ms ?? issuedMs) - issuedMs, ended.chunk_ms.length)
        : null;
    if (status === 'completed') {
      this.anySuccess = true;
      breaker.succeeded(attempt);
    } else if (error === null || cause === null || this.isResult(cause, measuresOverload)) breaker.ended(attempt);
    else if (endpoint === worker.endpoint) this.failed(worker, endpoint, attempt, { sample, cause, error });
  }

  private isResult(cause: FailureCause, measuresOverload: boolean): boolean {
    if (cause === 'overloaded') return measuresOverload;
    if (cause === 'rejected') return this.context.failuresExpected || this.context.withinErrorBudget();
    return cause === 'broken' && this.context.failuresExpected;
  }

  private failed(worker: Worker, endpoint: Endpoint, attempt: number, failure: Failure): void {
    const breaker = this.breakerOf(endpoint);
    const atMs = worker.clock.read();
    breaker.failed(attempt, failure, atMs);
    const { retryAfterMs } = failure.error;
    if (retryAfterMs !== undefined) {
      breaker.restUntil(atMs + retryAfterMs);
      this.context.warn({
        code: 'rate_limited',
        message: `${worker.id} answered with Retry-After, so benchtop waited before sending it more, and the load was lower than you asked for. Lower the load, or raise the server's rate limit.`,
      });
    }
    const { outage } = breaker;
    if (outage === null || this.jobsAreAtFault(outage)) return;
    const lastedMs = atMs - outage.sinceMs;
    if (!isJobFailure(outage) || lastedMs >= NOTABLE_JOB_REST_MS) {
      const message =
        outage.cause === 'shortage'
          ? `Jobs had to wait before they could start (${outage.error.message}).\n${POLICIES.shortage.giveUp.advice}`
          : `${worker.id} kept failing with ${outage.error.kind}, so benchtop held work back from it, and the load was lower than you asked for. Look for the cause in its log.`;
      this.context.warn({ code: 'worker_failing', message });
    }
    const { giveUp }: FailurePolicy = POLICIES[outage.cause];
    const limitMs = (this.anySuccess ? undefined : giveUp?.beforeFirstSuccessMs) ?? giveUp?.afterMs;
    if (limitMs === undefined || lastedMs < limitMs || this.mayRecover(worker, outage.cause)) return;
    const span = lastedMs < 1000 ? '' : ` for ${formatDuration(1000 * Math.floor(lastedMs / 1000))}`;
    const unreachable = outage.cause === 'unreachable';
    const note = `${unreachable ? 'unreachable' : 'failing every attempt'}${span}`;
    const subject = endpoint.url === null ? `Worker ${worker.id}` : `${endpoint.url} (${worker.id})`;
    const evidence = unreachable ? outage.error.message : `${outage.error.kind}, "${outage.error.message}"`;
    // A new start would get the same requests, and reject them too.
    const policy = outage.cause === 'rejected' ? 'never' : 'if-allowed';
    worker.instance?.fail({ note, summary: `${subject} was ${note}: ${evidence}.`, advice: giveUp?.advice }, policy);
  }

  /** Jobs that fail on every worker fail by themselves, and resting a worker would only delay the rest. */
  private jobsAreAtFault(outage: Outage | null): boolean {
    return outage !== null && isJobFailure(outage) && !this.context.workers.some((worker) => this.isHealthy(worker));
  }

  private mayRecover(worker: Worker, cause: FailureCause): boolean {
    if (cause === 'unreachable') return false;
    // A running job gives its processes and memory back when it ends.
    if (cause === 'shortage') return this.context.workers.some(({ samples }) => samples.in_flight > 0);
    return worker.samples.in_flight > 0 || this.context.withinErrorBudget();
  }

  private breakerOf(endpoint: Endpoint): CircuitBreaker {
    const breaker = this.breakers.get(endpoint) ?? new CircuitBreaker();
    this.breakers.set(endpoint, breaker);
    return breaker;
  }
}

function isJobFailure({ cause }: Failure): boolean {
  return cause === 'job' || cause === 'gpu';
}
