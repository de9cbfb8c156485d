import { type Choice, type Prompt, yesOrNo } from './prompt.js';
import { type Change, sampleNoun, type View } from './view.js';

const ENDINGS: Choice<Change>[] = [
  { key: 's', word: 'stop', change: { control: { verb: 'stop' } } },
  { key: 'c', word: 'cancel', change: { control: { verb: 'cancel' } } },
];

/** Returns the open question with its answers. */
export function promptOf(view: View): Prompt<Change> | null {
  const { question } = view.ui;
  if (question === null) return null;
  if (question.kind === 'confirm') {
    const { text, change } = question;
    if (change.step === undefined || change.step === view.snapshot?.step?.number) return yesOrNo(text, change);
    // The question stays, or a late n would go to the log's search.
    const refusal = 'That step has already ended, so there is nothing to skip.';
    return yesOrNo(refusal, { refusal });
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
export function confirm(text: string, change: Change): Change {
  return { ui: { question: { kind: 'confirm', text, change } } };
}

export function whyNoControl({ options, snapshot }: View): string | null {
  if (options.browse)
    return `This session has ended. To run what is left: benchtop continue ${snapshot?.session ?? ''}`;
  if (options.readOnly) return 'This dashboard is read-only. To control the session, attach without --read-only.';
  if (snapshot?.state === 'elsewhere')
    return `This session runs on ${snapshot.host}. To control the session, attach there.`;
  return null;
}
