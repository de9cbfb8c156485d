import type { ConfigFigures, Report, StageFigures } from '../../protocol/report.js';

export function configOfStage({ configs }: Report, { config }: StageFigures): ConfigFigures | undefined {
  return configs?.[config ?? -1];
}

export function modelOfStage(report: Report, stage: StageFigures): string | null {
  return configOfStage(report, stage)?.params.model ?? report.model;
}
