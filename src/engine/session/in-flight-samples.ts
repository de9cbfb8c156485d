import type { QueuedSample } from '../load/sample-queue.js';
import {
  type Attempt,
  type EndedSample,
  emptyReply,
  endedSampleOf,
  type Reply,
  type SampleError,
} from '../protocol/attempt.js';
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
interface AbortReason {
  status: 'failed' | 'cancelled';
  error: SampleError;
}

const BY_USER = cancellation('killed', 'cancelled by the user');

export interface SampleResult {
  queued: QueuedSample;
  sample: EndedSample;
  worker: Worker;
  endpoint: Endpoint;
  /** How long the attempt was in flight, in its worker's active time. */
  activeMs: number;
}

interface InFlightSample {
  queued: QueuedSample;
  attempt: Attempt;
  row: Row;
  worker: Worker;
  /** The worker's active time at issue. */
  activeMs: number;
  abortReason: AbortReason | null;
}

export interface InFlightParts {
  plan: Plan;
  dataset: Dataset;
  target: Target;
  events: EventSink;
  redact(text: string): string;
}

/** The samples in flight. Each leaves only through its target's reply, so each ends exactly once. */
export class InFlightSamples {
  /** Queued samples that the user has cancelled. Each ends when its turn comes, without being sent. */
  readonly dropped = new Set<number>();
  private readonly entries = new Map<number, InFlightSample>();
  /** While the session drains, this holds each worker's active time when a sample last ended. */
  private quietSinceMs: Map<Worker, number> | null = null;

  constructor(
    private readonly parts: InFlightParts,
    private readonly checkStall: () => void,
    private readonly onEnded: (result: SampleResult) => void,
  ) {}

  get size(): number {
    return this.entries.size;
  }

  get oldestStage(): number | null {
    return this.entries.values().next().value?.attempt.stage ?? null;
  }

  issue(
    queued: QueuedSample,
    worker: Worker,
    endpoint: Endpoint,
    { stage, plannedMs }: Pick<Attempt, 'stage' | 'plannedMs'>,
  ): void {
    const { dataset, target, events } = this.parts;
    const { sample, attempt: number } = queued;
    const { number: rowNumber, row } = dataset.rowFor(sample);
    const dropped = this.dropped.delete(sample);
    const toSend = { sample, attempt: number, row, endpoint };
    const attempt: Attempt = {
      sample,
      attempt: number,
      row: rowNumber,
      stage,
      worker: worker.id,
      input: stringifyExact(row.input ?? null),
      plannedMs,
      issuedMs: nowMs(),
      log: dropped ? null : (target.logOf?.(toSend) ?? null),
      disturbed: false,
      end: null,
    };
    const entry = {
      queued,
      attempt,
      row,
      worker,
      activeMs: worker.clock.read(),
      abortReason: dropped ? BY_USER : null,
    };
    const reply = dropped ? Promise.resolve(emptyReply(nowMs(), ABORTED)) : target.issue(toSend);
    this.entries.set(sample, entry);
    worker.samples.in_flight++;
    events.attempt(attempt);
    void reply.then((each) => this.end(entry, endpoint, each));
  }

  /** Ends the samples of one worker, or all. Returns them, each with an `end` once it has ended. */
  abort(worker: Worker | null, abortReason: AbortReason): Attempt[] {
    const entries = this.of(worker);
    for (const entry of entries) this.abortOne(entry, abortReason);
    return entries.map(({ attempt }) => attempt);
  }

  has(sample: number): boolean {
    return this.entries.has(sample);
  }

  /** Ends one sample, if it is in flight. */
  cancel(sample: number): Attempt | null {
    const entry = this.entries.get(sample);
    if (entry !== undefined) this.abortOne(entry, BY_USER);
    return entry?.attempt ?? null;
  }

  /** Keeps the samples of one worker, or all, out of the timings. */
  disturb(worker: Worker | null): void {
    for (const { attempt } of this.of(worker)) {
      attempt.disturbed = true;
      this.parts.events.attempt(attempt);
    }
  }

  /** Fails the samples that are out of time. Deadlines run on the active time of each sample's worker. */
  checkDeadlines(draining: boolean): void {
    const { noun } = this.parts.target.capabilities;
    const { timeout_ms: timeoutMs, drain_timeout_ms: drainMs } = this.parts.plan.patience;
    this.quietSinceMs = draining && drainMs !== null ? (this.quietSinceMs ?? new Map()) : null;
    const atMs = nowMs();
    for (const entry of this.entries.values()) {
      const activeMs = entry.worker.clock.read(atMs);
      if (this.quietSinceMs?.has(entry.worker) === false) this.quietSinceMs.set(entry.worker, activeMs);
      const quietMs = activeMs - (this.quietSinceMs?.get(entry.worker) ?? activeMs);
      if (timeoutMs !== null && activeMs - entry.activeMs >= timeoutMs) {
        this.abortOne(
          entry,
          failure('timeout', `not finished after ${formatDuration(timeoutMs)} (--timeout sets this)`),
        );
      } else if (drainMs !== null && quietMs >= drainMs) {
        this.abortOne(
          entry,
          failure('drain_timeout', `no ${noun} finished for ${formatDuration(drainMs)} (--drain-timeout sets this)`),
        );
      }
    }
  }

  /** The text chunks that the samples in flight have had so far. */
  chunks(): number {
    return [...this.entries.keys()].reduce((sum, sample) => sum + (this.parts.target.progress(sample) ?? 0), 0);
  }

  /** Returns their ages in their workers' active time, the oldest first. */
  agesMs(): number[] {
    const atMs = nowMs();
    return Array.from(this.entries.values(), ({ worker, activeMs }) => worker.clock.read(atMs) - activeMs);
  }

  /** Returns some of the samples in flight, the oldest first. */
  page(offset: number, count: number): (InFlightView & { attempt: number; preview(): string })[] {
    return [...this.entries.values()].slice(offset, offset + count).map(({ attempt, row }) => ({
      id: attempt.sample,
      attempt: attempt.attempt,
      worker: attempt.worker,
      age_s: (nowMs() - attempt.issuedMs) / 1000,
      chunks: this.parts.target.progress(attempt.sample),
      preview: () => inputPreview(row.input),
    }));
  }

  private of(worker: Worker | null): InFlightSample[] {
    return [...this.entries.values()].filter((entry) => worker === null || entry.worker === worker);
  }

  private abortOne(entry: InFlightSample, abortReason: AbortReason): void {
    if (entry.abortReason !== null) return;
    entry.abortReason = abortReason;
    this.parts.target.abort(entry.attempt.sample);
  }

  private end(entry: InFlightSample, endpoint: Endpoint, observed: Reply): void {
    const { queued, attempt, worker, abortReason } = entry;
    // After a stall, replies are read before any timer fires.
    this.checkStall();
    const reason =
      observed.error?.kind === ABORTED.kind ? (abortReason ?? cancellation('killed', `${worker.id} was ended`)) : null;
    const error = reason?.error ?? observed.error;
    const status = reason?.status ?? (error === null ? 'completed' : 'failed');
    const reply = { ...observed, error: error && { ...error, message: this.parts.redact(error.message) } };
    attempt.end = { status, reply };
    this.entries.delete(attempt.sample);
    if (reason === null) this.quietSinceMs = null;
    worker.samples.in_flight--;
    if (status !== 'cancelled' && attempt.sample >= 0) worker.samples[status]++;
    this.parts.events.attempt(attempt);
    const activeMs = worker.clock.read() - entry.activeMs;
    this.onEnded({ queued, sample: endedSampleOf(attempt, attempt.end), worker, endpoint, activeMs });
  }
}

export function failure(kind: string, message: string): AbortReason {
  return { status: 'failed', error: { kind, message } };
}

export function cancellation(kind: string, message: string): AbortReason {
  return { status: 'cancelled', error: { kind, message } };
}
