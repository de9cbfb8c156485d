import { describeLoad, type Load } from '../protocol/load.js';
import type { Warning } from '../protocol/report.js';
import { capitalized } from '../util/text.js';

const STAGES_LISTED = 8;

/** The first line holds no measured number, so a watcher that prints each first line once does not repeat itself. */
export function makeWarning(code: string, headline: string, ...evidence: string[]): Warning {
  return { code, message: `${headline}\n${evidence.join(' ')}` };
}

/**
 * Tells of the worst of some stages, and names the others. `severity` is 0 for a stage with nothing to tell, and
 * `evidence` starts in lower case or with a number.
 */
export function worstOf<Stage extends { stage: number; load: Load }>(
  stages: Stage[],
  severity: (stage: Stage) => number,
  evidence: (stage: Stage) => string,
): string | null {
  const [worst, ...others] = stages.filter((stage) => severity(stage) > 0).sort((a, b) => severity(b) - severity(a));
  if (worst === undefined) return null;
  if (stages.length === 1) return capitalized(evidence(worst));
  const also = others.length === 0 ? '' : ` Also in ${listStages(others.map(({ stage }) => stage))}.`;
  return `In stage ${worst.stage} (${describeLoad(worst.load)}), ${evidence(worst)}${also}`;
}

export function listStages(stages: number[]): string {
  const more = stages.length > STAGES_LISTED ? ` and ${stages.length - STAGES_LISTED} more` : '';
  const numbers = stages.toSorted((a, b) => a - b).slice(0, STAGES_LISTED);
  return `stage${stages.length > 1 ? 's' : ''} ${numbers.join(', ')}${more}`;
}
