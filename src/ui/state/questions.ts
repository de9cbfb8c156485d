import type { SampleRow } from '../../engine/protocol/inspect.js';
import type { Job } from '../../engine/protocol/jobs.js';
import { stepKey } from '../../engine/protocol/snapshot.js';
import { capitalized } from '../../engine/util/text.js';
import { selectedJob } from './job-list.js';
import { type Choice, type Prompt, yesOrNo } from './prompt.js';
import { selectedSample } from './sample-list.js';
import { type Change, type Question, runsJobs, sampleNoun, type View } from './view.js';

const ENDINGS: Choice<Change>[] = [
  { key: 's', word: 'stop', change: { control: { verb: 'stop' } } },
  { key: 'c', word: 'cancel', change: { control: { verb: 'cancel' } } },
];

/** Returns the open question with its answers. */
export function promptOf(view: View): Prompt<Change> | null {
  const { question } = view.ui;
  if (question === null) return null;
  if (question.kind === 'confirm') {
    const refusal = whyOutdated(view, question);
    // An outdated question stays open, so that a late `n` is not taken for the log's next match.
    return refusal === null
      ? yesOrNo(question.text, question.change)
      : { text: refusal, choices: [{ key: 'n', word: 'close' }] };
  }
  const canControl = whyNoControl(view) === null;
  return {
    text: canControl
      ? `Leave it running, stop once the ${workUnderWay(view)} finish, or cancel now?`
      : 'Leave it running?',
    choices: [
      { key: 'd', word: 'detach', change: { detach: true } },
      ...(canControl ? ENDINGS : []),
      { key: 'n', word: 'stay' },
    ],
  };
}

/** Returns a change that asks first. */
export function confirm(text: string, change: Change, about: { sample?: SampleRow; job?: Job } = {}): Change {
  return { ui: { question: { kind: 'confirm', text, change, ...about } } };
}

export function workUnderWay(view: View): string {
  return runsJobs(view) ? 'running jobs' : `${sampleNoun(view)}s in flight`;
}

function whyOutdated(view: View, { change, sample, job }: Extract<Question, { kind: 'confirm' }>): string | null {
  if (change.step !== undefined && view.snapshot !== null && change.step !== stepKey(view.snapshot))
    return 'That stage has already ended, so there is nothing to skip.';
  const jobNow = selectedJob(view);
  if (job !== undefined && (jobNow?.state !== job.state || jobNow.attempts !== job.attempts))
    return `Job ${job.id} is no longer ${job.state === 'queued' ? 'waiting' : 'running'}, so nothing will be done.`;
  const now = selectedSample(view);
  if (sample === undefined || (now?.status === sample.status && now.attempt === sample.attempt)) return null;
  const name = `${capitalized(sampleNoun(view))} ${sample.id}`;
  return `${name} is no longer ${sample.status === 'queued' ? 'queued' : 'in flight'}, so nothing will be done.`;
}

export function whyNoControl({ options, snapshot }: View): string | null {
  if (options.browse)
    return `This session has ended. To run what is left: benchtop continue ${snapshot?.session ?? ''}`;
  if (options.readOnly) return 'This dashboard is read-only. To control the session, attach without --read-only.';
  if (snapshot?.state === 'elsewhere')
    return `This session runs on ${snapshot.host}. To control the session, attach there.`;
  return null;
}
