import { nounOf } from '../protocol/report.js';
import { becauseIn } from '../protocol/slo-words.js';
import type { Comparison, Gate, StageComparison } from './comparison.js';
import { type Regression, stageFindings } from './regressions.js';
import type { ComparedRun } from './run.js';
import { compareLevels, loadName, type Pair } from './stages.js';

/** A B that is worse by exactly the limit fails with at most this probability. */
const FALSE_ALARMS = 0.1;
const WORST_FIRST = ['failed', 'worse', 'inconclusive'] as const;

const INCONCLUSIVE_CODES = ['workloads_differ', 'settings_unreadable'];

interface Compared extends Pick<Comparison, 'stages' | 'warnings'> {
  pairs: Pair[];
  sameSlo: boolean;
}

/** Decides whether B passes. No metric may be worse than in A by more than the share `limit`. */
export function gateOf(
  a: ComparedRun,
  b: ComparedRun,
  { pairs, sameSlo, stages, warnings }: Compared,
  limit: number,
): Gate {
  // Only one end of each interval can fail the gate.
  const noun = nounOf(a.report);
  const oneSided = compareLevels(pairs, sameSlo, 2 * FALSE_ALARMS);
  const doubts = warnings.filter(({ code }) => INCONCLUSIVE_CODES.includes(code)).map(({ message }) => message);
  const faults = [
    ...runFaults('A', a),
    ...runFaults('B', b),
    ...(b.failedTooOften ? [`More ${noun}s failed in B than its --max-error-rate allows.`] : []),
    ...(a.report.simulated === b.report.simulated ? [] : ['A simulated run cannot be compared with a real one.']),
    ...loadFaults(a, b, stages, limit),
    ...(stages.some((stage) => stage.a && stage.b) ? [] : ['The sessions have no load in common.']),
  ];
  const findings = [
    ...faults.map((text): Regression => ({ verdict: 'failed', text })),
    ...pairs.flatMap(([from, to], at) =>
      from && to ? stageFindings(from, to, stages[at]?.figures ?? [], oneSided[at]?.figures ?? [], limit, noun) : [],
    ),
  ];
  const worst = WORST_FIRST.find((each) => findings.some((found) => found.verdict === each)) ?? 'no_loss_shown';
  const passed = worst !== 'failed';
  const reasons = findings.filter((found) => passed || found.verdict === 'failed').map(({ text }) => text);
  const verdict = passed && doubts.length > 0 ? 'inconclusive' : worst;
  return { fail_on: limit, passed, verdict, reasons: [...doubts, ...reasons] };
}

function runFaults(side: string, { report }: ComparedRun): string[] {
  const { outcome, samples } = report;
  return [
    ...(outcome === 'completed' || outcome === 'stopped' ? [] : [`${side} ended as ${outcome}.`]),
    ...(samples.completed > 0 ? [] : [`${side} completed no ${nounOf(report)}.`]),
  ];
}

/** Two searches run different loads by design, so their results are compared instead. */
function loadFaults(a: ComparedRun, b: ComparedRun, stages: StageComparison[], limit: number): string[] {
  const [before, after] = [a.report.max_load, b.report.max_load];
  if (before === null || after === null)
    return stages.flatMap((stage) => (stage.a && !stage.b ? [`B did not run ${loadName(stage.a.load)}.`] : []));
  if (!after.complete) return ["B's search is unfinished."];
  const fell = before.value !== null && after.missed_value !== null && after.missed_value <= before.value * (1 - limit);
  return fell && before.knob === after.knob
    ? [
        `B missed its SLO at ${after.knob} ${after.missed_value}${becauseIn(b.report, after.missed_stage)}, and A met its own at ${before.value}.`,
      ]
    : [];
}
