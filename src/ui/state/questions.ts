import type { SampleRow } from '../../engine/protocol/inspect.js';
import { capitalized } from '../../engine/util/text.js';
import { type Choice, type Prompt, yesOrNo } from './prompt.js';
import { selectedSample } from './sample-list.js';
import { type Change, type Question, sampleNoun, type View } from './view.js';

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
      ? `Leave it running, stop once the ${sampleNoun(view)}s in flight finish, or cancel now?`
      : 'Leave it running?',
    choices: [
      { key: 'd', word: 'detach', change: { detach: true } },
      ...(canControl ? ENDINGS : []),
      { key: 'n', word: 'stay' },
    ],
  };
}

/** Returns a change that asks first. */
export function confirm(text: string, change: Change, sample?: SampleRow): Change {
  return { ui: { question: { kind: 'confirm', text, change, sample } } };
}

function whyOutdated(view: View, { change, sample }: Extract<Question, { kind: 'confirm' }>): string | null {
  if (change.step !== undefined && change.step !== view.snapshot?.step?.number)
    return 'That stage has already ended, so there is nothing to skip.';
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
