import type { Dataset, Row } from '../protocol/dataset.js';
import type { EventSink } from '../protocol/events.js';
import type { JobRequest, ListedJob } from '../protocol/jobs.js';
import { UsageError } from '../util/errors.js';
import { stringifyExact } from '../util/json-exact.js';
import type { JobQueue, Move } from './job-queue.js';

/** The dataset's jobs are listed in batches of this many, between which the jobs that run get their turn. */
const BATCH_JOBS = 500;

export interface AddedJob {
  row: Row;
  /** The request as it may be stored. */
  stored: JobRequest;
}

/** The jobs of an open queue: those of the dataset, and after them those that were added. It keeps `events.db` in step. */
export class JobList implements Dataset {
  private readonly ids = new Map<string, number>();
  private readonly unrecorded = new Set<number>();

  constructor(
    private readonly dataset: Dataset,
    readonly queue: JobQueue,
    private readonly added: Map<number, AddedJob>,
    /** Checks a request, and throws if the session cannot run it. */
    private readonly accept: (request: JobRequest) => AddedJob,
  ) {
    for (const [sample, { stored }] of added) this.ids.set(stored.key, sample);
  }

  get size(): number {
    return this.dataset.size;
  }

  rowFor(sample: number): { number: number; row: Row } {
    const row = this.added.get(sample)?.row;
    return row === undefined ? this.dataset.rowFor(sample) : { number: sample, row };
  }

  close(): void {
    this.dataset.close();
  }

  /** Queues a job and returns its id. Call `record` before the job can start. */
  add(request: JobRequest): number {
    const { queue } = this;
    const { key, first, after } = request;
    const known = this.ids.get(key);
    if (known !== undefined) return known;
    if (after !== null && after >= queue.planned)
      throw new UsageError(`There is no job ${after} to run after.\nList the jobs: benchtop jobs`);
    if (after !== null && queue.willNotSucceed(after))
      throw new UsageError(`Job ${after} has not succeeded and is not queued, so a job after it would never run.`);
    const job = this.accept(request);
    const sample = queue.add(first, after);
    this.added.set(sample, job);
    this.ids.set(key, sample);
    this.unrecorded.add(sample);
    return sample;
  }

  /** Returns false if the job cannot move that way. */
  move(sample: number, to: Move): boolean {
    const moved = this.queue.move(sample, to);
    for (const each of moved) this.unrecorded.add(each);
    return moved.length > 0;
  }

  /** Resolves once every job that was added or moved so far would survive a crash. */
  record(events: EventSink): Promise<void> {
    const samples = [...this.unrecorded];
    this.unrecorded.clear();
    if (this.added.size > 0) events.event({ type: 'planned', planned: this.queue.planned });
    return events.jobs(samples.map((sample) => this.listed(sample)));
  }

  /** Lists the dataset's jobs in `events.db`, so that those which have not run can be shown without the dataset. */
  async recordDataset(events: EventSink): Promise<void> {
    const count = this.queue.planned - this.added.size;
    for (let first = 0; first < count; first += BATCH_JOBS) {
      const length = Math.min(BATCH_JOBS, count - first);
      await events.jobs(Array.from({ length }, (_, index) => this.listed(first + index)));
    }
  }

  private listed(sample: number): ListedJob {
    return {
      sample,
      input: stringifyExact(this.rowFor(sample).row.input ?? null),
      rank: this.queue.rankOf(sample),
      request: this.added.get(sample)?.stored ?? null,
    };
  }
}

export function requireOpenQueue(jobs: JobList | undefined): JobList {
  if (jobs !== undefined) return jobs;
  throw new UsageError(
    'The queue of this session cannot change, because it is a sweep or a replay, ends by time, or has over a million jobs.\nTo use the default queue: benchtop add -- COMMAND',
  );
}
