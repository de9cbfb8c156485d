import type { Warning } from '../protocol/report.js';
import { CONFIDENCE, type Comparison, type SessionSide } from './comparison.js';
import { gateOf } from './gate.js';
import { closedLoopRise } from './rising.js';
import type { ComparedRun } from './run.js';
import { differences } from './settings.js';
import { compareLevels, type Pair, pairUp } from './stages.js';
import { workloadDifference } from './workload.js';

/** B against A. With `failOn`, it is also judged as a gate. */
export function compareRuns(a: ComparedRun, b: ComparedRun, failOn: number | null): Comparison {
  const [first, second] = [a, b].map(({ report }) => report.slo?.bounds.toSorted().join());
  const sameSlo = first === second;
  const pairs = pairUp(a.levels, b.levels);
  const stages = compareLevels(pairs, sameSlo, 1 - CONFIDENCE);
  const warnings = warningsOf(a, b, pairs, sameSlo);
  return {
    format: 1,
    a: sideOf(a),
    b: sideOf(b),
    confidence: CONFIDENCE,
    settings: a.setup && b.setup ? differences(a.setup, b.setup) : [],
    stages,
    warnings,
    gate: failOn === null ? null : gateOf(a, b, { pairs, sameSlo, stages, warnings }, failOn),
  };
}

function sideOf({ folder, report: { session, outcome, simulated, max_load, warnings } }: ComparedRun): SessionSide {
  return { session, folder, outcome, simulated, max_load, warnings };
}

function warningsOf(a: ComparedRun, b: ComparedRun, pairs: Pair[], sameSlo: boolean): Warning[] {
  const [first, second] = [a.report.tokens.source, b.report.tokens.source];
  const messages = {
    simulated_and_real:
      a.report.simulated !== b.report.simulated &&
      `${a.report.simulated ? 'A is simulated and B' : 'B is simulated and A'} is real, so the changes say nothing of any server.`,
    workloads_differ: workloadDifference(a, b, pairs),
    timings_rose: closedLoopRise(pairs),
    token_sources_differ:
      first !== null &&
      second !== null &&
      first !== second &&
      `Tokens were counted from ${first} in A and from ${second} in B, which alone can move tokens/s and TPOT.`,
    slos_differ: !sameSlo && 'The SLOs differ, so goodput is not compared.',
    settings_unreadable:
      !(a.setup && b.setup) &&
      `runtime_settings.json of ${a.setup ? 'B' : 'A'} cannot be read, so no setting is compared.`,
    same_session: a.report.session === b.report.session && 'A and B are the same session.',
  };
  return Object.entries(messages).flatMap(([code, message]) => (message ? [{ code, message }] : []));
}
