import type { Warning } from '../protocol/report.js';
import { formatDuration, pluralize } from '../util/format.js';
import type { Evidence } from './evidence.js';
import { STEADY_GROWTH, type StageEvidence } from './stage-evidence.js';
import { makeWarning, worstOf } from './warning-text.js';

const LEAST_COUNT = 10;
const LEAST_SHARE = 0.1;
const HEAVIER = 1.5;

export function backlogWarnings({ stages }: Evidence): Warning[] {
  const text = worstOf(
    stages,
    (stage) => backlogOf(stage)?.count ?? 0,
    (stage) => {
      const { count = 0, lastedMs = 0 } = backlogOf(stage) ?? {};
      return `${pluralize(count, 'earlier sample')} were in flight at the start, and took ${formatDuration(lastedMs)} to end.`;
    },
  );
  const headline = "A stage began behind an earlier load's backlog, so its timings read high.";
  return text === null ? [] : [makeWarning('earlier_backlog', headline, text, '--sweep lets each load drain first.')];
}

/**
 * What a stage took over from loads that were heavier or falling behind, if it was enough to matter. Only a rate
 * sends on top of that: a concurrency waits for it.
 */
export function backlogOf(stage: StageEvidence): { count: number; lastedMs: number } | null {
  const { load } = stage;
  if (load.mode !== 'rate') return null;
  const heavy = [...stage.inherited].filter(
    ([from]) => (from.latency.growth ?? 0) > STEADY_GROWTH || (from.sentPerS ?? 0) > HEAVIER * load.rate,
  );
  const count = heavy.reduce((sum, [, each]) => sum + each.count, 0);
  const untilMs = Math.max(...heavy.map(([, each]) => each.untilMs));
  return count >= LEAST_COUNT && stage.sentBefore(untilMs) >= LEAST_SHARE
    ? { count, lastedMs: untilMs - stage.beganMs }
    : null;
}
