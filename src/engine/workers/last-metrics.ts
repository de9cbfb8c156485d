import { MAX_SERIES } from '../metrics/worker-metrics.js';
import type { JobAttempt, MetricSeries } from '../protocol/metrics.js';

interface MetricSource {
  job: JobAttempt | null;
  values: Map<string, number | null>;
}

/**
 * The last `[METRICS]` values that a worker shows. For jobs, they are those of its oldest running job, or if it is idle,
 * of the job that ended last.
 */
export class LastMetrics {
  /** The running jobs, the oldest first. */
  private readonly running = new Map<JobAttempt, MetricSource>();
  private idle: MetricSource = { job: null, values: new Map() };

  get job(): JobAttempt | null {
    return this.shown.job;
  }

  get values(): Record<string, number | null> {
    return Object.fromEntries(this.shown.values);
  }

  jobStarted(job: JobAttempt): void {
    this.running.set(job, { job, values: new Map() });
  }

  jobEnded(job: JobAttempt): void {
    this.idle = this.running.get(job) ?? this.idle;
    this.running.delete(job);
  }

  /** `job` is `null` for a worker's own process. */
  add(job: JobAttempt | null, series: MetricSeries[]): void {
    const values = job === this.idle.job ? this.idle.values : job && this.running.get(job)?.values;
    if (!values) return;
    for (const { name, last } of series) if (values.size < MAX_SERIES || values.has(name)) values.set(name, last);
  }

  private get shown(): MetricSource {
    return this.running.values().next().value ?? this.idle;
  }
}
