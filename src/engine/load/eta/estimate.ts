import { estimateClosedLoop } from './closed-loop.js';
import { type LaterSteps, laterStepMs } from './later-steps.js';
import { estimateOpenLoop } from './open-loop.js';
import type { StepEstimate, StepState } from './step.js';

/** An estimate is given only if both ends of its range are within this share of it, or within this time. */
const TOLERANCE = { share: 0.25, ms: 2000 };

/** Returns the whole seconds until a session ends, at least 1, or `null` if they cannot be told with confidence. */
export function estimateEtaS(step: StepState, later: LaterSteps): number | null {
  const now = estimateStep(step);
  if (now === null) return null;
  const ranges = [now.leftMs, ...later.levels.map((level) => laterStepMs(level, later, now))];
  const total = (side: 0 | 1): number => ranges.reduce((sum, range) => sum + range[side], 0);
  const [lowMs, highMs] = [total(0), total(1)];
  const middleMs = (lowMs + highMs) / 2;
  const confident = middleMs - lowMs <= Math.max(TOLERANCE.share * lowMs, TOLERANCE.ms);
  return confident ? Math.max(1, Math.ceil(middleMs / 1000)) : null;
}

/** Estimates the rest of the step under way, or returns `null` if the samples so far do not tell. */
function estimateStep(state: StepState): StepEstimate | null {
  const { durations, arrivals, queues, slots } = state;
  if (durations === null) return null;
  if (arrivals !== null && queues) return estimateOpenLoop(state, durations, arrivals);
  return slots ? estimateClosedLoop(state, durations, slots) : null;
}
