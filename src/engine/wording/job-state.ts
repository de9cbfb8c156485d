import { JOB_ENDINGS, type Job, type JobState } from '../protocol/jobs.js';
import { oneLine } from '../util/text.js';
import { own } from '../util/values.js';

const STATES: Record<JobState, string> = {
  queued: 'waiting',
  running: 'running',
  completed: 'done',
  failed: 'failed',
  cancelled: 'cancelled',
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
export function stateWord({ state, error }: Pick<Job, 'state' | 'error'>, sessionEnded: boolean): string {
  if (state === 'queued' && sessionEnded) return 'not run';
  if (error === null) return STATES[state];
  return own(CAUSES, error.kind) ?? oneLine(error.kind.replaceAll('_', ' '), 12);
}
