import type { StateChange } from '../state/store.js';
import type { Question, View } from '../state/view.js';
import { whyNoControl } from './controls.js';

export interface Choice {
  key: string;
  word: string;
  change: StateChange;
}

/** A question's words and its answers. Esc always withdraws it. */
export function choicesOf(question: Question, view: View): { text: string; choices: Choice[] } {
  if (question.kind === 'confirm') {
    const { control, step } = question;
    // The question stays, or a late n would go to the log's search.
    const over = step !== undefined && step !== view.snapshot?.step?.number;
    const text = over ? 'That step has ended meanwhile, so there is nothing to skip.' : question.text;
    const yes = { key: 'y', word: 'yes', change: over ? { refusal: text } : { order: control, step } };
    return { text, choices: [yes, { key: 'n', word: 'no', change: {} }] };
  }
  const endings: Choice[] = [
    { key: 's', word: 'stop', change: { order: { verb: 'stop' } } },
    { key: 'c', word: 'cancel', change: { order: { verb: 'cancel' } } },
  ];
  const steers = whyNoControl(view) === null;
  return {
    text: steers ? 'Leave it running, stop once the samples in flight finish, or cancel now?' : 'Leave it running?',
    choices: [
      { key: 'd', word: 'detach', change: { detach: true } },
      ...(steers ? endings : []),
      { key: 'n', word: 'stay', change: {} },
    ],
  };
}
