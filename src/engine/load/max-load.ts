import { isRamp, isSearch, levelOf, type StepResult, type Steps } from '../protocol/load.js';
import type { ConfigResult, MaxLoad } from '../protocol/report.js';
import { bracket, nextSearchStep } from './search.js';

type JudgedStage = Pick<ConfigResult, 'stage' | 'load' | 'met'>;

/**
 * Returns what a search or a ramp has found, or `null` for other steps. `stages` are those that ran their full length.
 * Their verdicts count, because an older session's search may have used other token counts.
 */
export function maxLoadOf(steps: Steps | null, results: StepResult[], stages: JudgedStage[]): MaxLoad | null {
  if (isRamp(steps)) {
    const levels = stages.map(({ stage, load, met }) => ({ stage, met, level: levelOf(load)?.value ?? 0 }));
    const ranToItsEnd = results.some(({ skipped }) => !skipped);
    return between('ramp', steps, levels, ranToItsEnd || levels.some(({ met }) => !met));
  }
  if (!isSearch(steps)) return null;
  const judged = results.map((result) => ({
    ...result,
    met: stages.find(({ stage }) => stage === result.stage)?.met ?? (result.skipped === true && result.met === true),
  }));
  const whole = judged.filter(({ skipped }) => !skipped);
  return between('search', steps, whole, nextSearchStep(steps, judged) === null);
}

function between(method: MaxLoad['method'], { knob }: Steps, results: StepResult[], complete: boolean): MaxLoad {
  const { met, missed } = bracket(results);
  return {
    method,
    knob,
    value: met?.level ?? null,
    stage: met?.stage ?? null,
    missed_value: missed?.level ?? null,
    missed_stage: missed?.stage ?? null,
    complete,
  };
}
