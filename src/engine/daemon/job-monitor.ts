import { MetricCheck } from '../diagnostics/metric-check.js';
import { StallCheck, type StallParts } from '../diagnostics/stall-check.js';
import type { ResumeState } from '../load/sample-queue.js';
import { ACTIVITY_MS } from '../processes/activity-meter.js';
import type { TreeEvent } from '../processes/guardian.js';
import type { SpawnSpec } from '../processes/messages.js';
import type { Attempt } from '../protocol/attempt.js';
import type { SessionObserver } from '../protocol/events.js';
import type { GpuSample } from '../protocol/gpus.js';
import type { MetricBatch } from '../protocol/metrics.js';
import type { JobOutputPlan } from '../protocol/plan.js';
import type { Warning } from '../protocol/report.js';
import type { InFlightView } from '../protocol/snapshot.js';

interface MonitorParts extends Omit<StallParts, 'stallMs'> {
  resumed: ResumeState | null;
  /** Returns the GPUs of the latest reading, if it is recent. */
  gpus(): GpuSample[];
}

/** Follows what running jobs print: their progress bars, their metrics and their silence. */
export class JobMonitor implements SessionObserver {
  /** What the guardian is to read from each job's output. */
  readonly watch: SpawnSpec['watch'];
  private readonly percents = new Map<number, number | null>();
  private readonly metricCheck: MetricCheck;
  private readonly stallCheck: StallCheck | null;
  private readonly timer: NodeJS.Timeout | undefined;

  constructor(
    plan: JobOutputPlan | undefined,
    private readonly parts: MonitorParts,
  ) {
    const { metrics = [], stall_ms: stallMs = null } = plan ?? {};
    this.watch = { metrics, reportsAllOutput: stallMs !== null };
    this.metricCheck = new MetricCheck(metrics, parts.resumed, parts.warn);
    this.stallCheck = stallMs === null ? null : new StallCheck({ ...parts, stallMs });
    if (stallMs !== null) this.timer = setInterval(() => this.stallCheck?.check(parts.gpus()), ACTIVITY_MS).unref();
  }

  attempt(attempt: Attempt): void {
    if (attempt.end !== null) this.percents.delete(attempt.sample);
    this.metricCheck.attempt(attempt);
    this.stallCheck?.attempt(attempt);
  }

  metrics(worker: string, batch: MetricBatch): void {
    this.metricCheck.metrics(worker, batch);
  }

  treeEvent(sample: number, event: TreeEvent): void {
    if (event.event === 'slow-pattern') this.metricCheck.tooSlow(event.name);
    if (event.event !== 'activity') return;
    this.percents.set(sample, event.percent);
    this.stallCheck?.noteActivity(sample);
  }

  withProgress(jobs: InFlightView[]): InFlightView[] {
    return jobs.map((job) => ({
      ...job,
      progress_percent: this.percents.get(job.id) ?? null,
      stalled: this.stallCheck?.isStalled(job.id) ?? false,
    }));
  }

  /** Returns the warnings that hold now, and that a later job may yet disprove. */
  warnings(): Warning[] {
    return this.metricCheck.warnings();
  }

  finish(): void {
    clearInterval(this.timer);
    this.warnings().forEach(this.parts.warn);
  }
}
