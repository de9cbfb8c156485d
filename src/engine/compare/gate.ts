import type { Comparison, Gate, StageComparison } from './comparison.js';
import { type Regression, stageFindings } from './regressions.js';
import type { ComparedRun } from './run.js';
import { compareLevels, loadName, type Pair } from './stages.js';

/** The most that a B which is worse by just the limit risks failing. Figures move together, so it is less in practice. */
const FALSE_ALARMS = 0.1;
const GRAVEST_FIRST = ['failed', 'worse', 'inconclusive'] as const;

/** The warnings that keep a pass from meaning that B is as good as A. */
const DOUBTS = ['workloads_differ', 'settings_unreadable'];

/** The comparison that a gate judges, with the levels behind its stages. */
export interface Compared extends Pick<Comparison, 'stages' | 'warnings'> {
  pairs: Pair[];
  sameSlo: boolean;
}

/** Whether B may follow A, if no figure is to be worse by more than the share `limit`. */
export function gateOf(
  a: ComparedRun,
  b: ComparedRun,
  { pairs, sameSlo, stages, warnings }: Compared,
  limit: number,
): Gate {
  // Only one end of each interval can fail the gate.
  const sharper = compareLevels(pairs, sameSlo, 2 * FALSE_ALARMS);
  const doubts = warnings.filter(({ code }) => DOUBTS.includes(code)).map(({ message }) => message);
  const faults = [
    ...runFaults('A', a),
    ...runFaults('B', b),
    ...(b.failedTooOften ? ['More samples of B failed than its --max-error-rate allows.'] : []),
    ...(a.report.simulated === b.report.simulated ? [] : ['A simulated run is no measure of a real one.']),
    ...loadFaults(a, b, stages, limit),
    ...(stages.some((stage) => stage.a && stage.b) ? [] : ['The sessions have no load in common.']),
  ];
  const findings = [
    ...faults.map((text): Regression => ({ verdict: 'failed', text })),
    ...pairs.flatMap(([from, to], at) =>
      from && to ? stageFindings(from, to, stages[at]?.figures ?? [], sharper[at]?.figures ?? [], limit) : [],
    ),
  ];
  const gravest = GRAVEST_FIRST.find((each) => findings.some((found) => found.verdict === each)) ?? 'no_loss_shown';
  const passed = gravest !== 'failed';
  const reasons = findings.filter((found) => passed || found.verdict === 'failed').map(({ text }) => text);
  const verdict = passed && doubts.length > 0 ? 'inconclusive' : gravest;
  return { fail_on: limit, passed, verdict, reasons: [...doubts, ...reasons] };
}

function runFaults(side: string, { report: { outcome, samples } }: ComparedRun): string[] {
  return [
    ...(outcome === 'completed' || outcome === 'stopped' ? [] : [`${side} ended as ${outcome}.`]),
    ...(samples.completed > 0 ? [] : [`${side} has no completed sample.`]),
  ];
}

/** Two searches part ways by design, so there the loads that they found are judged. */
function loadFaults(a: ComparedRun, b: ComparedRun, stages: StageComparison[], limit: number): string[] {
  const [before, after] = [a.report.max_load, b.report.max_load];
  if (before === null || after === null)
    return stages.flatMap((stage) => (stage.a && !stage.b ? [`B did not run ${loadName(stage.a.load)}.`] : []));
  if (!after.complete) return ["B's search is unfinished."];
  const fell = before.value !== null && after.missed_value !== null && after.missed_value <= before.value * (1 - limit);
  return fell && before.knob === after.knob
    ? [`B missed its SLO at ${after.knob} ${after.missed_value}, and A met its own at ${before.value}.`]
    : [];
}
