import { isRamp, type Load, loadAt, type Step, type StepResult } from '../protocol/load.js';
import type { LengthPlan, Plan } from '../protocol/plan.js';
import { rampLevels } from './ramp.js';
import { sequenceOf } from './steps.js';

/** A step that confirms a search's result is this many times as long as the others. */
const LONG_STEP = 4;

/** Says what runs next in a session that is measured in steps: a sweep, a search, a ramp or a grid. */
export interface StageSpec {
  /** In a grid, the configuration that gives the stage its workers and its workload. */
  config: number | undefined;
  step: Step;
  /** A ramp has a load for each of its stages, which share the length equally. Any other step has one. */
  loads: [Load, ...Load[]];
  length: LengthPlan;
}

type SteppedPlan = Pick<Plan, 'steps' | 'grid' | 'load' | 'length'>;

export function hasSteps({ steps, grid }: SteppedPlan): boolean {
  return steps !== null || grid !== undefined;
}

/** Returns what follows the steps that a configuration has run, or `null` if it has run them all. */
export function nextStage(plan: SteppedPlan, results: readonly StepResult[], config?: number): StageSpec | null {
  const { steps, load } = plan;
  const step = hasSteps(plan) ? sequenceOf(steps).next(results) : null;
  if (step === null) return null;
  const later = isRamp(steps) ? rampLevels(steps).slice(1) : [];
  return {
    config,
    step,
    loads: [steps === null ? load : loadAt(load, step.level), ...later.map((level) => loadAt(load, level))],
    length: lengthOf(step, plan.length),
  };
}

function lengthOf({ long }: Step, length: LengthPlan): LengthPlan {
  if (!long) return length;
  const longer = (ms: number | null): number | null => ms && ms * LONG_STEP;
  return {
    ...length,
    min_duration_ms: longer(length.min_duration_ms),
    max_duration_ms: longer(length.max_duration_ms),
  };
}
