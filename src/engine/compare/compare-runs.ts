import {
  CONFIDENCE,
  type Comparison,
  type MetricLimit,
  PAIR_NAMES,
  type SessionSide,
  type SideNames,
} from './comparison.js';
import { differences } from './differences.js';
import { gateOf } from './gate.js';
import { matchRuns } from './grids.js';
import type { ComparedRun } from './run.js';
import { compareLevels, pairUp } from './stages.js';
import { warningsOf } from './warnings.js';

/** `failOn` is the gate's limit for the metrics that have none in `limits`. Without either, there is no gate. */
export function compareRuns(
  baseline: ComparedRun,
  candidate: ComparedRun,
  failOn: number | null,
  limits: MetricLimit[] = [],
  names: SideNames = PAIR_NAMES,
): Comparison {
  const { a, b, matches } = matchRuns(baseline, candidate);
  const sameSlo = haveSameSlo([a, b]);
  const pairs = matches.flatMap((match) => pairUp(match.a.levels, match.b.levels));
  const named = limits.map(({ figure }) => figure);
  const stages = compareLevels(pairs, sameSlo, 1 - CONFIDENCE, { usual: true, named });
  const warnings = warningsOf(a, b, { pairs, sameSlo, names });
  const compared = { matches, pairs, sameSlo, stages, warnings, names };
  const gated = failOn !== null || limits.length > 0;
  return {
    format: 1,
    a: sideOf(a),
    b: sideOf(b),
    confidence: CONFIDENCE,
    settings: differences(a, b),
    stages,
    warnings,
    gate: gated ? gateOf(a, b, compared, { fail_on: failOn, limits }) : null,
  };
}

export function haveSameSlo(runs: ComparedRun[]): boolean {
  return new Set(runs.map(({ report }) => report.slo?.bounds.toSorted().join())).size === 1;
}

export function sideOf({ folder, report, file, winner }: ComparedRun): SessionSide {
  const { session, outcome, simulated, target, max_load, warnings } = report;
  return {
    session,
    folder,
    ...(file !== undefined && { file }),
    ...(winner && { winner: { config: winner.config, params: winner.params } }),
    outcome,
    simulated,
    ...(target && { target }),
    max_load,
    warnings,
  };
}
