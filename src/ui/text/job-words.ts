/* The words of a cell in a table of jobs. */

import type { Job, JobState } from '../../engine/protocol/jobs.js';
import { formatClock, formatLatency } from '../../engine/util/format.js';
import { own } from '../../engine/util/values.js';
import { stateWord } from '../../engine/wording/job-state.js';
import { metricValue } from './metrics.js';
import type { Phrase, Style } from './style.js';

const STYLES: Record<JobState, Style> = {
  queued: 'dim',
  running: 'accent',
  completed: 'good',
  failed: 'bad',
  cancelled: 'warning',
};

export function jobState(job: Pick<Job, 'state' | 'error' | 'stalled'>, sessionEnded = false): Phrase {
  if (job.stalled) return { text: 'stalled', style: 'warning' };
  return { text: stateWord(job, sessionEnded), style: STYLES[job.state] };
}

/** Returns the job's own clock. A job that ended within seconds gets its fractions too. */
export function jobTime({ state, duration_s: seconds }: Pick<Job, 'state' | 'duration_s'>): string | null {
  if (seconds === null) return null;
  return state === 'running' ? formatClock(seconds) : jobDuration(seconds);
}

/** "2.41 s", "14:02". */
export function jobDuration(seconds: number): string {
  return seconds < 10 ? formatLatency(seconds * 1000) : formatClock(seconds);
}

/** Returns the last value of a metric, or `null` if the job has printed none. */
export function jobMetric({ metrics }: Pick<Job, 'metrics'>, name: string): string | null {
  const value = own(metrics, name);
  return value === undefined ? null : metricValue(value);
}

/** Says what a job waits for, or why it did not complete. */
export function jobNote({ waiting, error }: Pick<Job, 'waiting' | 'error'>): string {
  return waiting ?? error?.message ?? '';
}

/** Returns "lr=3e-4 seed=0", or a job's only value if that is its command or its line. */
export function describeJob({ params }: Pick<Job, 'params'>): string {
  const entries = Object.entries(params);
  const isBare = entries.length === 1 && ('command' in params || 'line' in params);
  return entries.map(([name, value]) => (isBare ? value : `${name}=${value}`)).join(' ');
}
