import { TIMING_NAMES } from '../protocol/figure-keys.js';
import { isClosedLoop } from '../protocol/load.js';
import type { Distribution, Figures, Report } from '../protocol/report.js';
import { capitalized } from '../util/text.js';
import { latencyName } from './report.js';

export type TimingRow = [name: string, values: Distribution];

/** Returns the timings that have values, and those that are `alsoEmpty`. A closed loop has no schedule to lag behind. */
export function timingRows(report: Report, figures: Figures = report, alsoEmpty: readonly string[] = []): TimingRow[] {
  const names = { ...TIMING_NAMES, latency: capitalized(latencyName(report)) };
  const rows = (['ttft', 'tpot', 'itl', 'latency'] as const)
    .filter((timing) => figures[`${timing}_ms`].count > 0 || alsoEmpty.includes(timing))
    .map((timing): TimingRow => [names[timing], figures[`${timing}_ms`]]);
  const hasLag = figures.schedule_lag_ms.count > 0 && report.stages.some(({ load }) => !isClosedLoop(load));
  return hasLag ? [...rows, ['Schedule lag', figures.schedule_lag_ms]] : rows;
}
