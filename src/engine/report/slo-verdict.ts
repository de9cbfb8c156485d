import { bracket, nextLevel } from '../load/steps.js';
import { eventsOf, type TimedEvent } from '../protocol/events.js';
import type { Search, StepResult } from '../protocol/load.js';
import type { MaxLoad, Report, SloFigures, StageFigures } from '../protocol/report.js';

/**
 * Decides whether the session passed its SLO, and what its search found. `whole` covers all samples, and `parts` covers
 * each step at each of its loads.
 */
export function sloVerdict(
  events: TimedEvent[],
  whole: SloFigures | null,
  parts: SloFigures[],
  stages: StageFigures[],
): Pick<Report, 'slo' | 'max_load'> {
  const { steps = null, slo = null } = eventsOf(events, 'opened').at(-1) ?? {};
  if (whole === null || slo === null) return { slo: null, max_load: null };
  if (steps !== null && 'high' in steps) {
    const found = maxLoad(
      steps,
      eventsOf(events, 'step-ended').map(({ result }) => result),
      stages,
    );
    return { slo: { ...whole, passed: found.value !== null || !found.complete }, max_load: found };
  }
  const passes = ({ met, gates }: SloFigures): boolean =>
    slo.attainment_is_gate ? met : gates.every((gate) => gate.met);
  const judged = steps === null ? [whole] : parts.filter(({ attainment }) => attainment !== null);
  return { slo: { ...whole, passed: judged.every(passes) }, max_load: null };
}

/** The result follows the report's stages, because an older session's search may have used other token counts. */
function maxLoad(search: Search, results: StepResult[], stages: StageFigures[]): MaxLoad {
  const judged = results.map((result) => ({
    ...result,
    met: stages.find(({ stage }) => stage === result.stage)?.slo?.met ?? false,
  }));
  const { met, missed } = bracket(judged.filter(({ skipped }) => !skipped));
  return {
    knob: search.knob,
    value: met?.level ?? null,
    stage: met?.stage ?? null,
    missed_value: missed?.level ?? null,
    missed_stage: missed?.stage ?? null,
    complete: nextLevel(search, judged) === null,
  };
}
