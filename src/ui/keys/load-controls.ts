import type { LoadKnob } from '../../engine/protocol/load.js';
import { hasEnded } from '../../engine/protocol/snapshot.js';
import { wantedWords } from '../state/load-debouncer.js';
import type { StateChange } from '../state/store.js';
import { sampleNoun, type View } from '../state/view.js';
import { whyNoControl } from './controls.js';

/** Round values, each about half as much again as the one before. */
const LOAD_STEPS: Record<LoadKnob, number[]> = {
  concurrency: [1, ...Array.from({ length: 16 }, (_, power) => [2 * 2 ** power, 3 * 2 ** power]).flat()],
  rate: [-2, -1, 0, 1, 2, 3, 4].flatMap((power) => [1, 1.5, 2, 3, 5, 7].map((digits) => Number(`${digits}e${power}`))),
};

export function turnLoad(view: View, direction: number): StateChange {
  const refusal = whyNoLoad(view);
  if (refusal !== null) return { refusal };
  const { level, step } = view.snapshot ?? {};
  if (step?.searching) return { refusal: '--find-max chooses the load. Press > to end this step early.' };
  if (!level) return { refusal: 'This load has no rate or concurrency to change.' };
  const from = view.wantedLoad ?? { ...level, step: step?.number };
  const values = LOAD_STEPS[from.knob];
  const value = direction > 0 ? values.find((each) => each > from.value) : values.findLast((each) => each < from.value);
  if (value !== undefined) return { load: { ...from, value } };
  return { refusal: `The keys go no ${direction > 0 ? 'higher' : 'lower'} than ${wantedWords(from)}.` };
}

export function skipStep(view: View): StateChange {
  const { step, level } = view.snapshot ?? {};
  const refusal = whyNoLoad(view);
  if (refusal !== null || !step)
    return { refusal: refusal ?? 'Only a --sweep or --find-max has steps to skip. Press S to stop the session.' };
  const last = step.number === step.of ? ' It is the last.' : '';
  const which = level ? `the step at ${wantedWords(level)}` : 'this step';
  const text = `Skip the rest of ${which}?${step.searching ? ` It is judged on its ${sampleNoun(view)}s so far.` : last}`;
  return { ui: { question: { kind: 'confirm', text, control: { verb: 'skip' }, step: step.number } } };
}

function whyNoLoad(view: View): string | null {
  const { snapshot } = view;
  const refusal = whyNoControl(view);
  if (refusal !== null) return refusal;
  if (snapshot === null || snapshot.state === 'starting') return 'The load has not started yet.';
  if (snapshot.warmup) return 'Wait for the warm-up to end.';
  return snapshot.state === 'draining' || hasEnded(snapshot.state)
    ? `The session issues no more ${sampleNoun(view)}s.`
    : null;
}
