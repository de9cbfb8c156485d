import type { EndedSample, SampleError } from '../protocol/attempt.js';
import { JOB_ENDINGS } from '../protocol/jobs.js';
import type { Work } from './eta/step-time.js';
import type { QueuedSample, SampleSource } from './sample-source.js';

export type Move = 'first' | 'earlier' | 'later';

export interface JobQueueStart {
  /** The number of jobs that the session has. Their ids count from 0. */
  planned: number;
  /** The jobs to run, each with the number of its next attempt. With `null`, all are to run for the first time. */
  toRun: { sample: number; attempt: number }[] | null;
  /** The jobs that are not to run, and have not succeeded. */
  unsuccessful: Iterable<number>;
  /** A job that is not in this map has its id as its rank. */
  ranks: Map<number, number>;
  /** For each job that has one, the job that must succeed before it. */
  after: Map<number, number>;
  /** The jobs that cannot run with the GPUs that the session has now, each with the reason. */
  unfit: Map<number, string>;
  retries: number;
  maxDurationMs: number | null;
}

/** A queue of jobs that can change while it runs. Jobs start in the order of their ranks, after any retries. */
export class JobQueue implements SampleSource {
  readonly firstSample = 0;
  nextSample = 0;
  planned: number;
  closed = false;
  /** The next job is at the end, where it is cheap to take. */
  private readonly order: number[];
  private readonly retries: QueuedSample[] = [];
  private readonly attempts = new Map<number, number>();
  private readonly running = new Set<number>();
  private readonly unsuccessful: Set<number>;
  /** For each queued job that must wait for another to succeed, that other job. */
  private readonly blocked = new Map<number, number>();

  constructor(private readonly start: JobQueueStart) {
    const { planned, toRun, ranks, after } = start;
    this.planned = planned;
    this.unsuccessful = new Set(start.unsuccessful);
    const ids = toRun?.map(({ sample }) => sample) ?? Array.from({ length: planned }, (_, sample) => sample);
    this.order = ranks.size === 0 ? ids.reverse() : ids.sort((a, b) => this.rankOf(b) - this.rankOf(a));
    for (const { sample, attempt } of toRun ?? []) if (attempt > 1) this.attempts.set(sample, attempt);
    const queued = new Set(after.size > 0 ? ids : []);
    for (const [sample, other] of after)
      if (queued.has(sample) && (queued.has(other) || this.unsuccessful.has(other))) this.blocked.set(sample, other);
  }

  get retrying(): number {
    return this.retries.length;
  }

  get queued(): number {
    return this.order.length + this.retries.length;
  }

  isExhausted(elapsedMs: number): boolean {
    return this.queued === 0 || this.timeLeftMs(elapsedMs) === 0;
  }

  hasNew(): boolean {
    return this.order.length > 0;
  }

  nextRetry(): QueuedSample | null {
    return this.retries[0] ?? null;
  }

  *upcoming(): Generator<QueuedSample> {
    for (let index = this.order.length - 1; index >= 0; index--) {
      const sample = this.order[index] as number;
      if (!this.blocked.has(sample)) yield this.entryOf(sample);
    }
  }

  take({ sample }: QueuedSample): void {
    this.remove(sample);
    this.running.add(sample);
    this.nextSample = Math.max(this.nextSample, sample + 1);
  }

  addRetry(retry: QueuedSample, elapsedMs: number): boolean {
    if (this.timeLeftMs(elapsedMs) === 0) return false;
    this.running.delete(retry.sample);
    this.retries.push(retry);
    return true;
  }

  /** The job takes its old place, which is usually the front. */
  rerun(sample: number, attempt: number, elapsedMs: number): boolean {
    if (this.timeLeftMs(elapsedMs) === 0) return false;
    this.running.delete(sample);
    this.unsuccessful.delete(sample);
    this.attempts.set(sample, attempt + 1);
    this.insert(sample);
    return true;
  }

  peek(place: number): QueuedSample | null {
    const sample = this.order.at(-1 - Math.max(0, place - this.retries.length));
    return this.retries[place] ?? (sample === undefined ? null : this.entryOf(sample));
  }

  holds(sample: number): boolean {
    return this.order.includes(sample) || this.retries.some((each) => each.sample === sample);
  }

  progress(elapsedMs: number, ended: number): number {
    const byTime = elapsedMs / (this.start.maxDurationMs ?? Number.POSITIVE_INFINITY);
    return Math.min(1, Math.max(byTime, ended / Math.max(1, ended + this.running.size + this.queued)));
  }

  workLeft(elapsedMs: number): Work {
    return { samples: this.queued, minMs: 0, maxMs: this.timeLeftMs(elapsedMs) };
  }

  rankOf(sample: number): number {
    return this.start.ranks.get(sample) ?? sample;
  }

  willNotSucceed(sample: number): boolean {
    return this.unsuccessful.has(sample);
  }

  /** Returns the job that a queued one must wait for. */
  blockerOf(sample: number): number | undefined {
    return this.blocked.get(sample);
  }

  /** Queues a new job, and returns its id. */
  add(first: boolean, after: number | null): number {
    const sample = this.planned++;
    if (after !== null) this.start.after.set(sample, after);
    this.insert(sample);
    if (first) this.move(sample, 'first');
    return sample;
  }

  /** Returns the jobs whose ranks have changed. There are none if the job cannot move that way. */
  move(sample: number, to: Move): number[] {
    const { order } = this;
    const index = order.lastIndexOf(sample);
    const other = to === 'first' ? order.at(-1) : order[index + (to === 'earlier' ? 1 : -1)];
    if (index < 0 || other === undefined || other === sample) return [];
    const [own, others] = [this.rankOf(sample), this.rankOf(other)];
    // Running jobs have ranks too, and keep them in case they are queued again.
    const lowest = Math.min(others, ...Array.from(this.running, (each) => this.rankOf(each)));
    this.start.ranks.set(sample, to === 'first' ? lowest - 1 : others);
    if (to !== 'first') this.start.ranks.set(other, own);
    order.splice(index, 1);
    this.insert(sample);
    return to === 'first' ? [sample] : [sample, other];
  }

  /** Takes a queued job out of the queue, and returns it. */
  remove(sample: number): QueuedSample | null {
    const retry = this.retries.findIndex((each) => each.sample === sample);
    if (retry >= 0) return this.retries.splice(retry, 1)[0] ?? null;
    const index = this.order.lastIndexOf(sample);
    if (index < 0) return null;
    const entry = this.entryOf(sample);
    this.order.splice(index, 1);
    this.attempts.delete(sample);
    this.blocked.delete(sample);
    return entry;
  }

  /** Notes that a job has ended for good, which decides for the jobs that were added after it. */
  ended({ sample, status }: Pick<EndedSample, 'sample' | 'status'>): void {
    this.running.delete(sample);
    if (status !== 'completed') this.unsuccessful.add(sample);
    else for (const [each, other] of this.blocked) if (other === sample) this.blocked.delete(each);
  }

  /** Returns a queued job that can never run, and the reason. */
  nextUnrunnable(): { sample: number; error: SampleError } | null {
    for (const [sample, message] of this.start.unfit)
      if (this.holds(sample)) return { sample, error: { kind: JOB_ENDINGS.doesNotFit, message } };
    for (const [sample, after] of this.blocked) {
      if (this.unsuccessful.has(after))
        return { sample, error: { kind: JOB_ENDINGS.dependencyFailed, message: `job ${after} had not succeeded` } };
    }
    return null;
  }

  private insert(sample: number): void {
    const rank = this.rankOf(sample);
    const goesLast = rank >= this.rankOf(this.order[0] ?? sample);
    this.order.splice(goesLast ? 0 : this.order.findLastIndex((each) => this.rankOf(each) > rank) + 1, 0, sample);
    const other = this.start.after.get(sample);
    if (other !== undefined && (this.unsuccessful.has(other) || this.running.has(other) || this.holds(other)))
      this.blocked.set(sample, other);
  }

  private entryOf(sample: number): QueuedSample {
    return { sample, attempt: this.attempts.get(sample) ?? 1, retries: this.start.retries };
  }

  private timeLeftMs(elapsedMs: number): number {
    return this.closed ? 0 : Math.max(0, (this.start.maxDurationMs ?? Number.POSITIVE_INFINITY) - elapsedMs);
  }
}
