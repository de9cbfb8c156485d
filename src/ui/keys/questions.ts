import type { StateChange } from '../state/store.js';
import { type Question, sampleNoun, type View } from '../state/view.js';
import { whyNoControl } from './controls.js';

export interface Choice {
  key: string;
  word: string;
  change: StateChange;
}

/** Returns a question's text and its choices. Esc always dismisses it. */
export function choicesOf(question: Question, view: View): { text: string; choices: Choice[] } {
  if (question.kind === 'confirm') {
    const { control, step } = question;
    // The question stays, or a late n would go to the log's search.
    const over = step !== undefined && step !== view.snapshot?.step?.number;
    const text = over ? 'That step has already ended, so there is nothing to skip.' : question.text;
    const yes = { key: 'y', word: 'yes', change: over ? { refusal: text } : { control, step } };
    return { text, choices: [yes, { key: 'n', word: 'no', change: {} }] };
  }
  const endings: Choice[] = [
    { key: 's', word: 'stop', change: { control: { verb: 'stop' } } },
    { key: 'c', word: 'cancel', change: { control: { verb: 'cancel' } } },
  ];
  const canControl = whyNoControl(view) === null;
  return {
    text: canControl
      ? `Leave it running, stop once the ${sampleNoun(view)}s in flight finish, or cancel now?`
      : 'Leave it running?',
    choices: [
      { key: 'd', word: 'detach', change: { detach: true } },
      ...(canControl ? endings : []),
      { key: 'n', word: 'stay', change: {} },
    ],
  };
}
