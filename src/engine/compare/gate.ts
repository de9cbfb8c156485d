import { nounOf } from '../protocol/report.js';
import { capitalized } from '../util/text.js';
import { describeParams } from '../wording/config.js';
import { becauseIn } from '../wording/slo.js';
import { type Comparison, type Gate, type SideNames, sessionName } from './comparison.js';
import type { Match } from './grids.js';
import { levelFindings } from './limit-findings.js';
import type { Limits } from './limits.js';
import type { JudgedLevel, Regression } from './regressions.js';
import type { ComparedRun } from './run.js';
import { compareLevels, levelName, type Pair, pairUp } from './stages.js';

/** A B that is worse by exactly the limit fails with at most this probability. */
const FALSE_ALARMS = 0.1;
const WORST_FIRST = ['failed', 'worse', 'inconclusive'] as const;

const INCONCLUSIVE_CODES = ['workloads_differ', 'settings_unreadable'];

interface Compared extends Pick<Comparison, 'stages' | 'warnings'> {
  matches: Match[];
  pairs: Pair[];
  sameSlo: boolean;
  names: SideNames;
}

/** Decides whether B passes. No metric may be worse than in A by more than its limit. */
export function gateOf(a: ComparedRun, b: ComparedRun, compared: Compared, limits: Limits): Gate {
  const { matches, stages, warnings, names } = compared;
  const noun = nounOf(a.report);
  const doubts = [
    ...warnings.filter(({ code }) => INCONCLUSIVE_CODES.includes(code)).map(({ message }) => message),
    ...lateReads(names.a, a),
    ...lateReads(names.b, b),
  ];
  const faults = [
    ...runFaults(names.a, a),
    ...runFaults(names.b, b),
    ...(b.failedTooOften ? [`More ${noun}s failed in ${names.b} than its --max-error-rate allows.`] : []),
    ...(a.report.simulated === b.report.simulated ? [] : ['A simulated run cannot be compared with a real one.']),
    ...matches.flatMap((match) => loadFaults(match, b, loadLimit(limits), names)),
    ...(stages.some((stage) => stage.a && stage.b) ? [] : ['The sessions have no load in common.']),
  ];
  const findings = [
    ...faults.map((text): Regression => ({ verdict: 'failed', text })),
    ...judgedLevels(compared, limits, noun).flatMap((level) => levelFindings(level, limits)),
  ];
  const worst = worstVerdict(findings);
  const passed = worst !== 'failed';
  const reasons = findings.filter((found) => passed || found.verdict === 'failed').map(({ text }) => text);
  const verdict = passed && doubts.length > 0 ? 'inconclusive' : worst;
  return { ...limits, passed, verdict, reasons: [...doubts, ...reasons] };
}

/** Joins the gates of several sessions against one baseline. Each reason starts with the name of its session. */
export function jointGate(comparisons: Comparison[]): Gate | null {
  const gates = comparisons.flatMap(({ gate, b }) => (gate ? { ...gate, name: sessionName(b) } : []));
  if (gates[0] === undefined) return null;
  const { fail_on, limits } = gates[0];
  const verdict = worstVerdict(gates.map(({ verdict }) => ({ verdict, unjudged: verdict === 'inconclusive' })));
  const reasons = gates.flatMap(({ name, reasons }) => reasons.map((reason) => `${name}: ${reason}`));
  return { fail_on, limits, passed: verdict !== 'failed', verdict, reasons };
}

/** What could not be judged outweighs a loss within the limits, so that a script which reads the verdict sees it. */
function worstVerdict(findings: Omit<Regression, 'text'>[]): Gate['verdict'] {
  const worst = WORST_FIRST.find((each) => findings.some(({ verdict }) => verdict === each)) ?? 'no_loss_shown';
  return worst === 'worse' && findings.some(({ unjudged }) => unjudged) ? 'inconclusive' : worst;
}

function judgedLevels(
  { pairs, sameSlo, stages, names }: Compared,
  { fail_on, limits }: Limits,
  noun: string,
): JudgedLevel[] {
  const selection = { usual: fail_on !== null, named: limits.map(({ figure }) => figure) };
  // Only one end of each interval can fail the gate.
  const sharper = compareLevels(pairs, sameSlo, 2 * FALSE_ALARMS, selection);
  return pairs.flatMap(([a, b], at): JudgedLevel[] => {
    if (!a || !b) return [];
    const oneSided: JudgedLevel['oneSided'] = (change) =>
      sharper[at]?.figures.find(({ figure }) => figure === change.figure) ?? change;
    const found: JudgedLevel['found'] = (verdict, ...texts) =>
      texts.flatMap((text) => (text ? [{ verdict, text: `At ${levelName(b)}, ${text}.` }] : []));
    return [{ a, b, figures: stages[at]?.figures ?? [], oneSided, noun, names, found }];
  });
}

function lateReads(name: string, { report }: ComparedRun): string[] {
  return report.warnings.some(({ code }) => code === 'chunks_merged')
    ? [`benchtop read chunks too late in ${name}, so its TTFT, TPOT and ITL may be wrong. Run it again with more CPU.`]
    : [];
}

function runFaults(name: string, { report }: ComparedRun): string[] {
  const side = capitalized(name);
  const { outcome, samples } = report;
  return [
    ...(outcome === 'completed' || outcome === 'stopped' ? [] : [`${side} ended as ${outcome}.`]),
    ...(samples.completed > 0 ? [] : [`${side} completed no ${nounOf(report)}.`]),
  ];
}

/** The highest load that a search finds is a throughput, so a limit on throughput or goodput holds for it too. */
function loadLimit({ fail_on, limits }: Limits): number | null {
  const own = limits.filter(({ figure }) => figure === 'samples_per_s' || figure === 'goodput_per_s');
  return own.length > 0 ? Math.min(...own.map(({ limit }) => limit)) : fail_on;
}

/** Two searches run different loads by design, and two ramps may stop at different loads, so their results are compared instead. */
function loadFaults(
  { params, a, b }: Match,
  { report }: ComparedRun,
  limit: number | null,
  names: SideNames,
): string[] {
  const side = capitalized(names.b);
  const where = params ? ` with ${describeParams(params)}` : '';
  if (params && a.levels.length > 0 && b.levels.length === 0)
    return [`${side} ${b.outcome === 'failed' ? 'failed' : 'did not run'}${where}.`];
  const [before, after] = [a.max_load, b.max_load];
  if (before === null || after === null)
    return pairUp(a.levels, b.levels).flatMap(([from, to]) =>
      from && !to ? `${side} did not run ${levelName(from)}.` : [],
    );
  if (!after.complete) return [`${side}'s ${after.method ?? 'search'}${where} is unfinished.`];
  if (limit === null || before.value === null || after.missed_value === null || before.knob !== after.knob) return [];
  return after.missed_value <= before.value * (1 - limit)
    ? [
        `${side} missed its SLO${where} at ${after.knob} ${after.missed_value}${becauseIn(report, after.missed_stage)}, and ${names.a} met its own at ${before.value}.`,
      ]
    : [];
}
