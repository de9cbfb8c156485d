import { maxLoadOf } from '../load/max-load.js';
import type { StepResult, Steps } from '../protocol/load.js';
import type { MaxLoad, SloFigures, StageFigures } from '../protocol/report.js';
import type { Slo } from '../protocol/slo.js';
import { isWholeStage } from '../wording/config.js';

/** Returns what the search or the ramp of a session or a configuration found. */
export function foundLoad(steps: Steps | null, results: StepResult[], stages: StageFigures[]): MaxLoad | null {
  const judged = stages.filter((stage) => isWholeStage(stage) && stage.slo?.attainment !== null);
  return maxLoadOf(
    steps,
    results,
    judged.map(({ stage, load, slo }) => ({ stage, load, met: slo?.met ?? null })),
  );
}

/** A search or a ramp passes if some load met the SLO. Otherwise each of the `judged` parts must hold its gates. */
export function passesSlo(slo: Slo, found: MaxLoad | null, judged: SloFigures[]): boolean {
  if (found !== null) return found.value !== null || !found.complete;
  return judged.every(({ met, gates }) => (slo.attainment_is_gate ? met : gates.every((gate) => gate.met)));
}
