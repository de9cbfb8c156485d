import type { LoadKnob } from '../../engine/protocol/load.js';
import { hasEnded, stepKey, type WorkerView } from '../../engine/protocol/snapshot.js';
import { pluralize } from '../../engine/util/format.js';
import { configName } from '../../engine/wording/config.js';
import { confirm, whyNoControl } from '../state/questions.js';
import { type Change, describeLevel, runsJobs, sampleNoun, type View, type WantedLoad } from '../state/view.js';

/** Round values, each about half as much again as the one before. */
const LOAD_STEPS: Record<LoadKnob, number[]> = {
  concurrency: [1, ...Array.from({ length: 16 }, (_, power) => [2 * 2 ** power, 3 * 2 ** power]).flat()],
  rate: [-2, -1, 0, 1, 2, 3, 4].flatMap((power) => [1, 1.5, 2, 3, 5, 7].map((digits) => Number(`${digits}e${power}`))),
};

export function changeLoad(view: View, direction: number): Change {
  const refusal = whyNoLoad(view);
  if (refusal !== null) return { refusal };
  const { level, step, workers = [] } = view.snapshot ?? {};
  if (step?.searching) return { refusal: '--find-max chooses the load. Press > to end this stage early.' };
  if (view.snapshot?.grid) return { refusal: 'Every configuration of a grid gets the same load.' };
  if (!level && runsJobs(view))
    return {
      refusal: 'This session has no fixed number of jobs at a time. To set a limit: benchtop load --concurrency N',
    };
  if (!level) return { refusal: 'This load has no rate or concurrency to change.' };
  const from = view.wantedLoad ?? { ...level, step: stepKey({ step: step ?? null }) };
  if (from.knob === 'concurrency' && runsJobs(view) && from.value + direction > 0)
    return changeJobCount({ ...from, value: from.value + direction }, direction, workers);
  const values = LOAD_STEPS[from.knob];
  const value = direction > 0 ? values.find((each) => each > from.value) : values.findLast((each) => each < from.value);
  if (value !== undefined) return { load: { ...from, value } };
  return {
    refusal: `The ${direction > 0 ? 'highest load that + can' : 'lowest load that - can'} set is ${describeLevel(from)}.`,
  };
}

/** Changes the number of jobs by one. It asks before two jobs share a GPU, since both may then run out of memory. */
function changeJobCount(load: WantedLoad, direction: number, workers: WorkerView[]): Change {
  const up = workers.filter(({ state }) => state !== 'down');
  const unshared = new Set(up.map(({ id, gpus }) => gpus.join() || id)).size;
  if (direction < 0 || load.value <= unshared) return { load };
  const shared = up.some(({ gpus }) => gpus.length > 0)
    ? "a busy worker's GPU, which may run out of memory"
    : 'a busy worker';
  return confirm(
    `Run ${load.value} jobs at once on ${pluralize(up.length, 'worker')}? One more would share ${shared}.`,
    { load },
  );
}

export function skipStep(view: View): Change {
  const { step = null, level, stages, grid, state } = view.snapshot ?? {};
  const refusal = whyNoLoad(view);
  const change: Change = { control: { verb: 'skip' }, step: stepKey({ step, grid }) };
  const canControl = whyNoControl(view) === null && state !== undefined && state !== 'draining' && !hasEnded(state);
  if (grid && canControl && (refusal !== null || !step))
    return confirm(`${configName(grid)} will not be ranked. Skip it?`, {
      ...change,
      control: { verb: 'skip', config: true },
    });
  if (refusal !== null || !step)
    return { refusal: refusal ?? 'Only a --sweep or --find-max has stages to skip. Press S to stop the session.' };
  const last = step.number === step.of ? ' It is the last.' : '';
  const which = `stage ${stages?.at(-1)?.stage ?? 0}${level ? ` (${describeLevel(level)})` : ''}`;
  const text = `Skip the rest of ${which}?${step.searching ? ` It is judged on its ${sampleNoun(view)}s so far.` : last}`;
  return confirm(text, change);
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
