import { isRamp, isSearch, type Step, type StepResult, type Steps, type Sweep } from '../protocol/load.js';
import { rampLevels } from './ramp.js';
import { estimateSearchSteps, nextSearchStep } from './search.js';

/** Chooses the steps of one configuration, each from the results of those before it. */
interface StepSequence {
  next(results: readonly StepResult[]): Step | null;
  /** Counts the steps that have run and those to come. For a search, it is an estimate. */
  count(results: readonly StepResult[]): number;
}

export function sequenceOf(steps: Steps | null): StepSequence {
  if (steps === null) return oneStep(0);
  if (isRamp(steps)) return oneStep(rampLevels(steps)[0] ?? steps.from);
  if (!isSearch(steps)) return sweep(steps);
  return { next: (results) => nextSearchStep(steps, results), count: (results) => estimateSearchSteps(steps, results) };
}

function oneStep(level: number): StepSequence {
  return sweep({ levels: [level] });
}

function sweep({ levels, stop_on_miss }: Omit<Sweep, 'knob'>): StepSequence {
  const count: StepSequence['count'] = (results) =>
    stop_on_miss && results.some(({ met, skipped }) => met === false && !skipped) ? results.length : levels.length;
  return {
    next: (results) => (results.length < count(results) ? { level: levels[results.length] ?? 0 } : null),
    count,
  };
}
