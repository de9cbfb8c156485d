import { ACTIVITY_MS } from '../processes/activity-meter.js';
import type { Attempt } from '../protocol/attempt.js';
import type { SessionObserver } from '../protocol/events.js';
import { gpuIdOf } from '../protocol/gpu-id.js';
import type { GpuSample } from '../protocol/gpus.js';
import type { Warning } from '../protocol/report.js';
import { formatClock, formatDuration } from '../util/format.js';
import { makeWarning } from './warning-text.js';

/** A GPU whose utilization stays below this does no work. */
const IDLE_PERCENT = 3;

export interface StallParts {
  session: string;
  stallMs: number;
  /** Returns a worker's active time, which stands still during a pause. */
  activeMs(worker: string): number;
  warn(warning: Warning): void;
}

/** The times are its worker's active time. */
interface RunningJob {
  attempt: Attempt;
  startedMs: number;
  lastActiveMs: number;
  warned: boolean;
}

type GpuLoad = Pick<GpuSample, 'gpu_id' | 'host' | 'peak_util_percent'>;

/** Warns once for each stretch in which a job prints nothing and its GPUs are idle. */
export class StallCheck implements SessionObserver {
  private readonly running = new Map<number, RunningJob>();

  constructor(private readonly parts: StallParts) {}

  attempt(attempt: Attempt): void {
    if (attempt.end !== null) this.running.delete(attempt.sample);
    else if (!this.running.has(attempt.sample)) {
      const startedMs = this.parts.activeMs(attempt.worker);
      this.running.set(attempt.sample, { attempt, startedMs, lastActiveMs: startedMs, warned: false });
    }
  }

  noteActivity(sample: number): void {
    const job = this.running.get(sample);
    if (job === undefined) return;
    job.lastActiveMs = this.parts.activeMs(job.attempt.worker);
    job.warned = false;
  }

  isStalled(sample: number): boolean {
    return this.running.get(sample)?.warned ?? false;
  }

  /** `gpus` are those of the latest reading, or none if readings have stopped. */
  check(gpus: readonly GpuLoad[]): void {
    const percents = new Map(gpus.map((gpu) => [gpuIdOf(gpu), gpu.peak_util_percent]));
    for (const [sample, job] of this.running) {
      const own = (job.attempt.gpus ?? []).map((id) => percents.get(id) ?? null);
      if (own.some((percent) => percent !== null && percent >= IDLE_PERCENT)) this.noteActivity(sample);
      const quietMs = this.parts.activeMs(job.attempt.worker) - job.lastActiveMs;
      // Output is reported late, so a job may have printed in the last moment.
      if (job.warned || quietMs < this.parts.stallMs + ACTIVITY_MS) continue;
      job.warned = true;
      this.parts.warn(this.describe(job, !own.includes(null)));
    }
  }

  private describe({ attempt, startedMs, lastActiveMs }: RunningJob, gpusAreKnown: boolean): Warning {
    const { session, stallMs } = this.parts;
    const { sample, gpus = [] } = attempt;
    const name = `Job ${sample}${attempt.attempt > 1 ? ` (attempt ${attempt.attempt})` : ''}`;
    const named = `${gpus.length > 1 ? 'GPUs' : 'GPU'} ${gpus.join(',')}`;
    const load = gpusAreKnown ? `, and left ${named} idle` : `, and the utilization of ${named} is unknown`;
    return makeWarning(
      'job_stalled',
      `${name} stalled: from ${formatClock((lastActiveMs - startedMs) / 1000)} on its clock, ` +
        `it printed nothing for ${formatDuration(stallMs)}${gpus.length > 0 ? load : ''}.`,
      `Read its log with benchtop logs ${session} --sample ${sample}. If it still hangs, end it with benchtop kill ${session} --sample ${sample}`,
    );
  }
}
