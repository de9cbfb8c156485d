import type { RankMetric } from '../protocol/figure-keys.js';
import { compareRuns } from './compare-runs.js';
import { CONFIDENCE, PAIR_NAMES, RANKING_NAMES, type RankedComparison } from './comparison.js';
import { jointGate } from './gate.js';
import type { Limits } from './limits.js';
import { rankRuns } from './rank-runs.js';
import type { ComparedRun } from './run.js';

/** Ranks all the sessions, and compares each candidate with the baseline. */
export function compareAll(
  baseline: ComparedRun,
  candidates: ComparedRun[],
  { fail_on, limits }: Limits,
  rank?: RankMetric,
): RankedComparison {
  const ranking = rankRuns([baseline, ...candidates], rank);
  const names = candidates.length > 1 ? RANKING_NAMES : PAIR_NAMES;
  const comparisons = candidates.map((run) => compareRuns(baseline, run, fail_on, limits, names));
  return { format: 1, confidence: CONFIDENCE, ranking, comparisons, gate: jointGate(comparisons) };
}
