import { withContextKind } from '../load/failure-policy.js';
import type { QueuedSample } from '../load/sample-source.js';
import { type Attempt, type EndedSample, emptyReply, endedSampleOf, type Reply } from '../protocol/attempt.js';
import type { Dataset, Row } from '../protocol/dataset.js';
import type { Endpoint } from '../protocol/endpoint.js';
import type { EventSink } from '../protocol/events.js';
import { compareGpuIds, type GpuId } from '../protocol/gpu-id.js';
import { HOST_LOST } from '../protocol/hosts.js';
import type { Plan } from '../protocol/plan.js';
import type { InFlightView } from '../protocol/snapshot.js';
import { inputPreview } from '../store/input-text.js';
import { ABORTED, type Target } from '../targets/target.js';
import { nowMs } from '../util/clock.js';
import { formatDuration } from '../util/format.js';
import { InFlightMap } from '../util/in-flight-map.js';
import { stringifyExact } from '../util/json-exact.js';
import type { GpuGrant } from '../workers/gpu-allocator.js';
import type { Worker } from '../workers/worker.js';
import { type AbortReason, BY_USER, cancellation, failure, REQUEUED } from './abort-reason.js';

export interface SampleResult {
  queued: QueuedSample;
  sample: EndedSample;
  worker: Worker;
  endpoint: Endpoint;
  grant: GpuGrant | null;
  /** How long the attempt was in flight, in its worker's active time. */
  activeMs: number;
}

/** A worker, the name of a node, or `null` for the whole session. */
type Owner = Worker | string | null;

type Timing = Pick<Attempt, 'stage' | 'plannedMs' | 'disturbed'>;

interface InFlightSample {
  queued: QueuedSample;
  attempt: Attempt;
  row: Row;
  worker: Worker;
  grant: GpuGrant | null;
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
  private readonly entries = new InFlightMap<InFlightSample>();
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

  issue(queued: QueuedSample, worker: Worker, endpoint: Endpoint, when: Timing, grant: GpuGrant | null): void {
    const { target, events, plan } = this.parts;
    const { sample } = queued;
    const { attempt, row } = this.attemptOf(queued, worker, when);
    const dropped = this.dropped.delete(sample);
    if (target.capabilities.processPerSample) attempt.gpus = grant?.gpus ?? plan.workers.gpus[worker.index];
    attempt.host = target.hostFor?.(endpoint) ?? endpoint.host;
    const toSend = { sample, attempt: queued.attempt, row, endpoint, gpus: attempt.gpus, host: attempt.host };
    if (!dropped) attempt.log = target.logOf?.(toSend) ?? null;
    const abortReason = dropped ? BY_USER : null;
    const entry = { queued, attempt, row, worker, grant, activeMs: worker.clock.read(), abortReason };
    const reply = dropped ? Promise.resolve(emptyReply(nowMs(), ABORTED)) : target.issue(toSend);
    this.entries.set(sample, entry);
    worker.samples.in_flight++;
    events.attempt(attempt);
    void reply.then((each) => this.end(entry, endpoint, each));
  }

  /** Records an attempt that ends without being sent. An attempt must name a worker, so it gets this one. */
  recordUnsent(queued: QueuedSample, worker: Worker, stage: number, { status, error }: AbortReason): EndedSample {
    const { attempt } = this.attemptOf(queued, worker, { stage, plannedMs: nowMs(), disturbed: false });
    attempt.end = { status, reply: emptyReply(attempt.issuedMs, error) };
    this.dropped.delete(queued.sample);
    this.parts.events.attempt(attempt);
    return endedSampleOf(attempt, attempt.end);
  }

  /** Ends the samples of one worker or node, or all. Returns them, each with an `end` once it has ended. */
  abort(owner: Owner, abortReason: AbortReason, graceMs?: number): Attempt[] {
    const entries = this.of(owner);
    for (const entry of entries) this.abortOne(entry, abortReason, graceMs);
    return entries.map(({ attempt }) => attempt);
  }

  has(sample: number): boolean {
    return this.entries.has(sample);
  }

  /** Returns the attempts that run on a worker, or on its GPU. */
  using(worker: Worker): Attempt[] {
    return this.of(worker).map(({ attempt }) => attempt);
  }

  /** Returns the GPUs that the jobs in flight were given. */
  gpus(): GpuId[] {
    return [...new Set([...this.entries.values()].flatMap(({ attempt }) => attempt.gpus ?? []))].sort(compareGpuIds);
  }

  /** Ends one sample, if it is in flight. */
  cancel(sample: number, abortReason: AbortReason = BY_USER, graceMs?: number): Attempt | null {
    const entry = this.entries.get(sample);
    if (entry !== undefined) this.abortOne(entry, abortReason, graceMs);
    return entry?.attempt ?? null;
  }

  /** Keeps the samples of one worker or node, or all, out of the timings. */
  disturb(owner: Owner): void {
    for (const { attempt } of this.of(owner)) {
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
      // The oldest come first, and none has been active for longer than it has been in flight.
      if (this.quietSinceMs === null && atMs - entry.attempt.issuedMs < (timeoutMs ?? Number.POSITIVE_INFINITY)) break;
      const activeMs = entry.worker.clock.read(atMs);
      if (this.quietSinceMs?.has(entry.worker) === false) this.quietSinceMs.set(entry.worker, activeMs);
      const quietMs = activeMs - (this.quietSinceMs?.get(entry.worker) ?? activeMs);
      if (timeoutMs !== null && activeMs - entry.activeMs >= timeoutMs) {
        const message = `not finished after ${formatDuration(timeoutMs)} (--timeout sets this)`;
        this.abortOne(entry, failure('timeout', message));
      } else if (drainMs !== null && quietMs >= drainMs) {
        const message = `no ${noun} finished for ${formatDuration(drainMs)} (--drain-timeout sets this)`;
        this.abortOne(entry, failure('drain_timeout', message));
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
    return [...this.entries.values()].slice(offset, offset + count).map(({ attempt, row, grant }) => ({
      id: attempt.sample,
      attempt: attempt.attempt,
      worker: attempt.worker,
      ...(attempt.gpus && { gpus: attempt.gpus }),
      ...(attempt.host !== undefined && { host: attempt.host }),
      ...(grant && { lenders: grant.workers.slice(1).map(({ id }) => id) }),
      age_s: (nowMs() - attempt.issuedMs) / 1000,
      chunks: this.parts.target.progress(attempt.sample),
      preview: () => inputPreview(row.input),
    }));
  }

  private attemptOf(
    { sample, attempt, turn }: QueuedSample,
    worker: Worker,
    { stage, plannedMs, disturbed }: Timing,
  ): { attempt: Attempt; row: Row } {
    const request = turn?.request();
    const { number, row } = request ?? this.parts.dataset.rowFor(sample);
    const input = stringifyExact(request?.added ?? row.input ?? null);
    return {
      row,
      attempt: {
        sample,
        attempt,
        row: number,
        stage,
        worker: worker.id,
        place: turn?.place,
        group: row.group,
        input,
        plannedMs,
        issuedMs: nowMs(),
        log: null,
        disturbed,
        end: null,
      },
    };
  }

  private of(owner: Owner): InFlightSample[] {
    const all = [...this.entries.values()];
    if (typeof owner === 'string') return all.filter(({ attempt }) => attempt.host === owner);
    return all.filter(({ worker, grant }) => owner === null || worker === owner || grant?.workers.includes(owner));
  }

  /**
   * The first reason stands, except that a job which is being requeued can still be killed. A sample that ran
   * out of time while its node was being lost has not failed by itself.
   */
  private abortOne(entry: InFlightSample, abortReason: AbortReason, graceMs?: number): void {
    const first = entry.abortReason;
    const replaces =
      abortReason.error.kind === HOST_LOST
        ? first?.status === 'failed'
        : first === REQUEUED && abortReason.status !== 'failed';
    if (first !== null && !replaces) return;
    entry.abortReason = abortReason;
    this.parts.target.abort(entry.attempt.sample, graceMs);
  }

  private end(entry: InFlightSample, endpoint: Endpoint, observed: Reply): void {
    const { queued, attempt, worker, grant, abortReason } = entry;
    // After a stall, replies are read before any timer fires.
    this.checkStall();
    const reason =
      observed.error?.kind === ABORTED.kind ? (abortReason ?? cancellation('killed', `${worker.id} was ended`)) : null;
    const error = reason?.error ?? (attempt.place?.turn ? withContextKind(observed.error) : observed.error);
    const status = reason?.status ?? (error === null ? 'completed' : 'failed');
    const reply = error ? { ...observed, error: { ...error, message: this.parts.redact(error.message) } } : observed;
    attempt.end = { status, reply };
    this.entries.delete(attempt.sample);
    if (reason === null) this.quietSinceMs = null;
    worker.samples.in_flight--;
    if (status !== 'cancelled' && attempt.sample >= 0) worker.samples[status]++;
    this.parts.events.attempt(attempt);
    const activeMs = worker.clock.read() - entry.activeMs;
    this.onEnded({ queued, sample: endedSampleOf(attempt, attempt.end), worker, endpoint, grant, activeMs });
  }
}
