import { type GroupFigures, loadVaries, type Report, type StageFigures } from '../protocol/report.js';
import { capitalized } from '../util/text.js';

export interface GroupRow extends GroupFigures {
  /** This is set if the load varies, since figures over several loads would describe none. */
  stage?: StageFigures;
}

/** Returns the rows of a report's table of groups. */
export function groupRows(report: Report): GroupRow[] {
  if (!loadVaries(report)) return report.groups ?? [];
  return report.stages.flatMap((stage) => stage.groups?.map((group) => ({ ...group, stage })) ?? []);
}

export function groupTitle({ group_by }: Report): string {
  return capitalized(group_by?.replace(/^row\./, '') ?? '');
}
