import type { QueuedSample, ResumeState } from '../load/sample-queue.js';
import { type Attempt, emptyReply, type Reply, type SampleError, type SampleStatus } from '../protocol/attempt.js';
import type { Dataset, Row } from '../protocol/dataset.js';
import type { EventSink } from '../protocol/events.js';
import type { Plan } from '../protocol/plan.js';
import type { InFlightView } from '../protocol/snapshot.js';
import { inputPreview } from '../store/input-text.js';
import { ABORTED, type Target } from '../targets/target.js';
import { nowMs } from '../util/clock.js';
import { formatDuration } from '../util/format.js';
import { stringifyExact } from '../util/json-exact.js';
import type { Endpoint } from '../workers/endpoint.js';
import type { Worker } from '../workers/worker.js';

/** Why the session ends a sample before its reply does. */
export interface AbortReason {
  status: 'failed' | 'cancelled';
  error: SampleError;
}

const BY_USER = cancellation('killed', 'cancelled by the user');

export interface SampleResult {
  ticket: QueuedSample;
  attempt: Attempt;
  status: SampleStatus;
  reply: Reply;
  worker: Worker;
  endpoint: Endpoint;
}

interface InFlightSample {
  ticket: QueuedSample;
  attempt: Attempt;
  row: Row;
  worker: Worker;
  /** The worker's active time at issue. */
  activeMs: number;
  verdict: AbortReason | null;
}

export interface InFlightParts {
  plan: Plan;
  dataset: Dataset;
  target: Target;
  journal: EventSink;
  /** What earlier runs have left, if the session is continued. */
  past: ResumeState | null;
  redact(text: string): string;
}

/** The samples in flight. Each leaves by one way only, its target's reply, so each ends exactly once. */
export class InFlightSamples {
  /** Queued samples that the user has cancelled. Each ends when its turn comes, without being sent. */
  readonly dropped = new Set<number>();
  private readonly flights = new Map<number, InFlightSample>();
  /** While draining: each worker's active time when a sample last ended. */
  private quietSinceMs: Map<Worker, number> | null = null;

  constructor(
    private readonly parts: InFlightParts,
    private readonly checkStall: () => void,
    private readonly landed: (landing: SampleResult) => void,
  ) {}

  get size(): number {
    return this.flights.size;
  }

  get oldestStage(): number | null {
    return this.flights.values().next().value?.attempt.stage ?? null;
  }

  issue(
    ticket: QueuedSample,
    worker: Worker,
    endpoint: Endpoint,
    { stage, plannedMs }: Pick<Attempt, 'stage' | 'plannedMs'>,
  ): void {
    const { dataset, target, journal } = this.parts;
    const { sample, attempt: number } = ticket;
    const { number: rowNumber, row } = dataset.rowFor(sample);
    const dropped = this.dropped.delete(sample);
    const job = { sample, attempt: number, row, endpoint };
    const attempt: Attempt = {
      sample,
      attempt: number,
      row: rowNumber,
      stage,
      worker: worker.id,
      input: stringifyExact(row.input ?? null),
      plannedMs,
      issuedMs: nowMs(),
      log: dropped ? null : (target.logOf?.(job) ?? null),
      disturbed: false,
      end: null,
    };
    const flight = { ticket, attempt, row, worker, activeMs: worker.clock.read(), verdict: dropped ? BY_USER : null };
    const reply = dropped ? Promise.resolve(emptyReply(nowMs(), ABORTED)) : target.issue(job);
    this.flights.set(sample, flight);
    worker.samples.in_flight++;
    journal.attempt(attempt);
    void reply.then((each) => this.land(flight, endpoint, each));
  }

  /** Ends the samples of one worker, or all. Returns them, each with an `end` once it has ended. */
  abort(worker: Worker | null, verdict: AbortReason): Attempt[] {
    const flights = this.of(worker);
    for (const flight of flights) this.abortOne(flight, verdict);
    return flights.map(({ attempt }) => attempt);
  }

  has(sample: number): boolean {
    return this.flights.has(sample);
  }

  /** Ends one sample, if it is in flight. */
  cancel(sample: number): Attempt | null {
    const flight = this.flights.get(sample);
    if (flight !== undefined) this.abortOne(flight, BY_USER);
    return flight?.attempt ?? null;
  }

  /** Keeps the samples of one worker, or all, out of the timings. */
  disturb(worker: Worker | null): void {
    for (const { attempt } of this.of(worker)) {
      attempt.disturbed = true;
      this.parts.journal.attempt(attempt);
    }
  }

  /** Fails the samples that are out of time. Deadlines run on the active time of each sample's worker. */
  checkDeadlines(draining: boolean): void {
    const { timeout_ms: timeoutMs, drain_timeout_ms: drainMs } = this.parts.plan.patience;
    this.quietSinceMs = draining && drainMs !== null ? (this.quietSinceMs ?? new Map()) : null;
    const atMs = nowMs();
    for (const flight of this.flights.values()) {
      const activeMs = flight.worker.clock.read(atMs);
      if (this.quietSinceMs?.has(flight.worker) === false) this.quietSinceMs.set(flight.worker, activeMs);
      const quietMs = activeMs - (this.quietSinceMs?.get(flight.worker) ?? activeMs);
      if (timeoutMs !== null && activeMs - flight.activeMs >= timeoutMs) {
        this.abortOne(
          flight,
          failure('timeout', `not finished after ${formatDuration(timeoutMs)} (--timeout sets this)`),
        );
      } else if (drainMs !== null && quietMs >= drainMs) {
        this.abortOne(
          flight,
          failure('drain_timeout', `no sample finished for ${formatDuration(drainMs)} (--drain-timeout sets this)`),
        );
      }
    }
  }

  /** The text chunks that the samples in flight have had so far. */
  chunks(): number {
    return [...this.flights.keys()].reduce((sum, sample) => sum + (this.parts.target.progress(sample) ?? 0), 0);
  }

  /** In their workers' active time, the oldest first. */
  agesMs(): number[] {
    const atMs = nowMs();
    return Array.from(this.flights.values(), ({ worker, activeMs }) => worker.clock.read(atMs) - activeMs);
  }

  /** Some of them, the oldest first. */
  page(offset: number, count: number): (InFlightView & { attempt: number; preview(): string })[] {
    return [...this.flights.values()].slice(offset, offset + count).map(({ attempt, row }) => ({
      id: attempt.sample,
      attempt: attempt.attempt,
      worker: attempt.worker,
      age_s: (nowMs() - attempt.issuedMs) / 1000,
      chunks: this.parts.target.progress(attempt.sample),
      preview: () => inputPreview(row.input),
    }));
  }

  private of(worker: Worker | null): InFlightSample[] {
    return [...this.flights.values()].filter((flight) => worker === null || flight.worker === worker);
  }

  private abortOne(flight: InFlightSample, verdict: AbortReason): void {
    if (flight.verdict !== null) return;
    flight.verdict = verdict;
    this.parts.target.abort(flight.attempt.sample);
  }

  private land({ ticket, attempt, worker, verdict }: InFlightSample, endpoint: Endpoint, observed: Reply): void {
    // After a stall, replies are read before any timer fires.
    this.checkStall();
    const ruling =
      observed.error?.kind === ABORTED.kind ? (verdict ?? cancellation('killed', `${worker.id} was ended`)) : null;
    const error = ruling?.error ?? observed.error;
    const status = ruling?.status ?? (error === null ? 'completed' : 'failed');
    const reply = { ...observed, error: error && { ...error, message: this.parts.redact(error.message) } };
    attempt.end = { status, reply };
    this.flights.delete(attempt.sample);
    if (ruling === null) this.quietSinceMs = null;
    worker.samples.in_flight--;
    if (status !== 'cancelled' && attempt.sample >= 0) worker.samples[status]++;
    this.parts.journal.attempt(attempt);
    this.landed({ ticket, attempt, status, reply, worker, endpoint });
  }
}

export function failure(kind: string, message: string): AbortReason {
  return { status: 'failed', error: { kind, message } };
}

export function cancellation(kind: string, message: string): AbortReason {
  return { status: 'cancelled', error: { kind, message } };
}
