import { describeLoad, type Load } from '../protocol/load.js';
import type { Warning } from '../protocol/report.js';
import { capitalized } from '../util/text.js';

const STAGES_LISTED = 8;

interface StageCheck<Stage> {
  code: string;
  headline: string;
  /** Returns 0 for a stage that does not have the problem. */
  severity: (stage: Stage) => number;
  /** Returns a sentence that starts in lower case or with a number. */
  evidence: (stage: Stage) => string;
  advice: string;
}

/** The headline holds no measured number, so a client that prints each headline once does not repeat itself. */
export function makeWarning(code: string, headline: string, ...details: string[]): Warning {
  return { code, message: `${headline}\n${details.join(' ')}` };
}

/** Returns at most one warning, which describes the worst stage and lists the others that have the problem. */
export function checkStages<Stage extends { stage: number; load: Load }>(
  stages: Stage[],
  { code, headline, severity, evidence, advice }: StageCheck<Stage>,
): Warning[] {
  const [worst, ...others] = stages.filter((stage) => severity(stage) > 0).sort((a, b) => severity(b) - severity(a));
  if (worst === undefined) return [];
  const where = stages.length === 1 ? '' : `in stage ${worst.stage} (${describeLoad(worst.load)}), `;
  const also = others.length === 0 ? '' : ` This also happened in ${listStages(others.map(({ stage }) => stage))}.`;
  return [makeWarning(code, headline, capitalized(where + evidence(worst)) + also, advice)];
}

export function listStages(stages: number[]): string {
  const more = stages.length > STAGES_LISTED ? ` and ${stages.length - STAGES_LISTED} more` : '';
  const numbers = stages.toSorted((a, b) => a - b).slice(0, STAGES_LISTED);
  return `stage${stages.length > 1 ? 's' : ''} ${numbers.join(', ')}${more}`;
}
