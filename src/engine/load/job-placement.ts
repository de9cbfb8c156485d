import type { Dataset, Row } from '../protocol/dataset.js';
import type { GpuNeed } from '../protocol/jobs.js';
import type { GpuAllocator, GpuGrant } from '../workers/gpu-allocator.js';
import type { Worker } from '../workers/worker.js';
import type { QueuedSample, SampleSource } from './sample-source.js';

/** The search for a job that can start looks no further into the queue than this. */
const LOOKAHEAD_JOBS = 100;

/** Finds the GPUs for jobs. A job may be overtaken only while it waits for GPUs that others hold, so it cannot starve. */
export class JobPlacement {
  private needs = new Map<number, GpuNeed>();

  constructor(
    private readonly allocator: GpuAllocator,
    private readonly workers: readonly Worker[],
    private readonly needOf: (row: Row) => GpuNeed,
    private readonly dataset: Dataset,
  ) {}

  /** Returns the jobs that may start now, in their order. */
  *candidates(source: SampleSource): Generator<QueuedSample> {
    const refused = new Set<string>();
    let left = LOOKAHEAD_JOBS;
    for (const queued of source.upcoming()) {
      const needKey = this.needKey(queued);
      if (!refused.has(needKey)) {
        yield queued;
        if (this.holdsUpOthers(queued)) return;
        refused.add(needKey);
      }
      if (--left === 0) return;
    }
  }

  grant({ sample }: QueuedSample, workers: readonly Worker[], mayRun: (worker: Worker) => boolean): GpuGrant | null {
    const grant = workers.length === 0 ? null : this.allocator.grant({ need: this.need(sample), workers, mayRun });
    if (grant !== null) this.needs.delete(sample);
    return grant;
  }

  /** Says what a job waits for, or returns `null` if there are GPUs for it. */
  describeWait({ sample }: Pick<QueuedSample, 'sample'>): string | null {
    return this.allocator.describeWait(this.need(sample), this.accepting());
  }

  holdsUpOthers({ sample }: Pick<QueuedSample, 'sample'>): boolean {
    return this.allocator.fitsAfterOwnJobs(this.need(sample), this.accepting());
  }

  /** Jobs with the same key need the same, so one answer serves them all. */
  needKey({ sample }: Pick<QueuedSample, 'sample'>): string {
    const { gpus, memory_mb } = this.need(sample);
    return `${gpus} ${memory_mb}`;
  }

  private accepting(): Worker[] {
    return this.workers.filter(({ accepting }) => accepting);
  }

  /** A waiting queue is looked at several times a second, and reading a row is slow. */
  private need(sample: number): GpuNeed {
    const need = this.needs.get(sample) ?? this.needOf(this.dataset.rowFor(sample).row);
    if (this.needs.size > 10 * LOOKAHEAD_JOBS) this.needs = new Map();
    this.needs.set(sample, need);
    return need;
  }
}
