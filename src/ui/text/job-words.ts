/* The words of a cell in a table of jobs. */
import { JOB_ENDINGS, type Job, type JobState } from '../../engine/protocol/jobs.js';
import { formatClock, formatLatency } from '../../engine/util/format.js';
import { oneLine } from '../../engine/util/text.js';
import { own } from '../../engine/util/values.js';
import { metricValue } from './metrics.js';
import type { Phrase } from './style.js';

const STATES: Record<JobState, Phrase> = {
  queued: { text: 'waiting', style: 'dim' },
  running: { text: 'running', style: 'accent' },
  completed: { text: 'done', style: 'good' },
  failed: { text: 'failed', style: 'bad' },
  cancelled: { text: 'cancelled', style: 'warning' },
};

/** Other kinds of error read well enough with spaces, such as "exit 1" and "timeout". */
const CAUSES: Record<string, string> = {
  cuda_oom: 'CUDA OOM',
  killed_externally: 'killed',
  drain_timeout: 'timeout',
  session_cancelled: 'cancelled',
  session_failed: 'cancelled',
  session_stopped: 'cancelled',
  [JOB_ENDINGS.dependencyFailed]: 'skipped',
};

/** Returns a job's state in a word, or the short cause of its failure. In an ended session no job waits. */
export function jobState({ state, error }: Pick<Job, 'state' | 'error'>, sessionEnded = false): Phrase {
  if (state === 'queued' && sessionEnded) return { ...STATES.queued, text: 'not run' };
  if (error === null) return STATES[state];
  return { ...STATES[state], text: own(CAUSES, error.kind) ?? oneLine(error.kind.replaceAll('_', ' '), 12) };
}

/** Returns the job's own clock. A job that ended within seconds gets its fractions too. */
export function jobTime({ state, duration_s: seconds }: Pick<Job, 'state' | 'duration_s'>): string | null {
  if (seconds === null) return null;
  return state !== 'running' && seconds < 10 ? formatLatency(seconds * 1000) : formatClock(seconds);
}

/** Returns the last value of a metric, or `null` if the job has printed none. */
export function jobMetric({ metrics }: Pick<Job, 'metrics'>, name: string): string | null {
  const value = own(metrics, name);
  return value === undefined ? null : metricValue(value);
}
