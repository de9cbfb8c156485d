import type { Warning } from '../protocol/report.js';
import { formatDuration } from '../util/format.js';
import type { Evidence } from './evidence.js';
import { STEADY_GROWTH, type StageEvidence } from './stage-evidence.js';
import { checkStages } from './warning-text.js';

const MIN_COUNT = 10;
const MIN_SHARE = 0.1;
const HEAVIER_FACTOR = 1.5;

export function backlogWarnings({ stages, capabilities }: Evidence): Warning[] {
  return checkStages(stages, {
    code: 'earlier_backlog',
    headline: "A stage began behind an earlier load's backlog, so its timings read high.",
    severity: (stage) => backlogOf(stage)?.count ?? 0,
    evidence: (stage) => {
      const { count = 0, lastedMs = 0 } = backlogOf(stage) ?? {};
      return `${count} earlier ${capabilities.noun}s were in flight at the start, and took ${formatDuration(lastedMs)} to end.`;
    },
    advice: 'Use --sweep, which lets each load drain first.',
  });
}

/** Returns the backlog that a rate inherited from heavier loads. A fixed concurrency waits for a backlog to drain. */
export function backlogOf(stage: StageEvidence): { count: number; lastedMs: number } | null {
  const { load } = stage;
  if (load.mode !== 'rate') return null;
  const heavy = [...stage.inherited].filter(
    ([from]) => (from.latency.growth ?? 0) > STEADY_GROWTH || (from.sentPerS ?? 0) > HEAVIER_FACTOR * load.rate,
  );
  const count = heavy.reduce((sum, [, each]) => sum + each.count, 0);
  const untilMs = Math.max(...heavy.map(([, each]) => each.untilMs));
  return count >= MIN_COUNT && stage.sentBefore(untilMs) >= MIN_SHARE
    ? { count, lastedMs: untilMs - stage.beganMs }
    : null;
}
