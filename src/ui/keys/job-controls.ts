import type { Control } from '../../engine/protocol/control.js';
import { jobGpuIds } from '../../engine/protocol/gpu-places.js';
import type { Job } from '../../engine/protocol/jobs.js';
import { cursorOf } from '../state/cursor.js';
import { confirm, whyNoControl } from '../state/questions.js';
import { type Change, runsJobs, type View } from '../state/view.js';
import { printable } from '../text/cells.js';
import { describeJob } from '../text/job-words.js';
import { idList } from '../text/numbers.js';

const NAME_LENGTH = 48;

/** Kills the running job at the cursor, or takes the waiting one out of the queue. */
export function endJob(view: View): Change {
  return onJob(view, (job) => {
    if (job.state === 'queued')
      return confirm(
        `Remove ${nameOf(job)} from the queue?`,
        { control: { verb: 'remove-job', sample: job.id } },
        { job },
      );
    if (job.state !== 'running') return { refusal: `Job ${job.id} has already ended.` };
    const place = job.gpus.length > 0 ? `GPU ${idList(jobGpuIds(job))}` : job.worker;
    return confirm(
      `Kill ${nameOf(job)}, running on ${place}?`,
      { control: { verb: 'kill-job', sample: job.id } },
      { job },
    );
  });
}

/** Puts the job at the cursor back in the queue. A running one is ended first, so that asks. */
export function requeueJob(view: View): Change {
  return onJob(view, (job) => {
    const { id, state } = job;
    if (state === 'queued') return { refusal: `Job ${id} is already in the queue.` };
    if (state === 'completed') return { refusal: `Job ${id} is done. To run it once more, use benchtop add.` };
    if (state !== 'running') return { control: { verb: 'retry-sample', sample: id } };
    const question = `End ${nameOf(job)} and put it back in the queue?`;
    return confirm(question, { control: { verb: 'requeue-job', sample: id } }, { job });
  });
}

export function moveJob(view: View, to: Extract<Control, { verb: 'move-job' }>['to']): Change {
  return onJob(view, ({ id, state }) =>
    state === 'queued'
      ? { control: { verb: 'move-job', sample: id, to } }
      : { refusal: `Job ${id} has ${state === 'running' ? 'started' : 'ended'}. Only a waiting job can be moved.` },
  );
}

function onJob(view: View, act: (job: Job) => Change): Change {
  const refusal = runsJobs(view) ? whyNoControl(view) : 'This session has no queue of jobs.';
  if (refusal !== null) return { refusal };
  const cursor = cursorOf(view);
  if (cursor.on === 'job') return act(cursor.job);
  return { refusal: `The cursor is not on a job. Press ${view.ui.focus === 'queue' ? '' : '1, then '}↓.` };
}

function nameOf(job: Job): string {
  const params = printable(describeJob(job), NAME_LENGTH);
  return `job ${job.id}${params && ` (${params})`}`;
}
