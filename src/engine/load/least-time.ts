import type { StepResult } from '../protocol/load.js';
import type { Plan } from '../protocol/plan.js';
import { nextStage, type StageSpec } from './stage-spec.js';

/**
 * Returns the least time for which one configuration sends load, whether its steps all meet the SLO or all miss it. A
 * number of requests at a fixed concurrency counts as none, since only the server decides how long that takes.
 */
export function leastTimeMs(plan: Plan): number {
  const timeIf = (met: boolean): number => {
    const results: StepResult[] = [];
    let totalMs = plan.warmup_ms ?? 0;
    for (let spec = nextStage(plan, results); spec !== null; spec = nextStage(plan, results)) {
      totalMs += stepMs(spec, plan.conversations?.mean_turns ?? 1);
      results.push({ ...spec.step, stage: results.length, met });
    }
    return totalMs;
  };
  // A ramp that stops at a miss may end after its first stage.
  const share = plan.steps && 'stop_on_miss' in plan.steps ? 1 / (nextStage(plan, [])?.loads.length ?? 1) : 1;
  return share * Math.min(timeIf(true), timeIf(false));
}

function stepMs({ loads: [load], length }: StageSpec, samplesPerArrival: number): number {
  const arrivals = (length.samples ?? length.min_samples ?? 0) / samplesPerArrival;
  const pacedMs = load.mode === 'rate' ? (1000 * Math.max(0, arrivals - 1)) / load.rate : 0;
  const timedMs = length.samples === null ? (length.min_duration_ms ?? 0) : 0;
  return Math.min(Math.max(pacedMs, timedMs), length.max_duration_ms ?? Number.POSITIVE_INFINITY);
}
