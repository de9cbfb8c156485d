import { describeLoad } from '../../protocol/load.js';
import type { ConfigFigures, Part, Report, StageFigures } from '../../protocol/report.js';

export function configOfStage({ configs }: Report, { config }: StageFigures): ConfigFigures | undefined {
  return configs?.[config ?? -1];
}

export function modelOfStage(report: Report, stage: StageFigures): string | null {
  return configOfStage(report, stage)?.params.model ?? report.model;
}

/** "3 concurrency 8, skipped". */
export function stageLabel({ stage, load, skipped, superseded }: StageFigures): string {
  return `${stage} ${describeLoad(load)}${skipped ? ', skipped' : ''}${superseded ? ', superseded' : ''}`;
}

/** Returns whether a stage or a group met the SLO, or `null` if it had none or nothing to judge. */
export function metSlo({ slo }: Part): boolean | null {
  return slo === null || slo.attainment === null ? null : slo.met;
}
