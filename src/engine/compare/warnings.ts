import { type Figures, type Report, runsJobs, type Warning } from '../protocol/report.js';
import { formatNumber, formatShare } from '../util/format.js';
import { capitalized } from '../util/text.js';
import { describeParams } from '../wording/config.js';
import type { SideNames } from './comparison.js';
import { differences } from './differences.js';
import { isGrid } from './grids.js';
import type { ComparedRun } from './run.js';
import { closedLoopRise, loadName, type Pair } from './stages.js';

/** These settings define the workload, as opposed to the system under test. */
const WORKLOAD_SETTINGS = [
  'dataset rows',
  'dataset hash',
  '--column',
  '--input-tokens',
  '--prefix-tokens',
  '--output-tokens',
  '--multi-turn',
  '--turns',
  '--think-time',
  '--batch-size',
  '--images',
  '--image-size',
  '--max-tokens',
  '--ignore-eos',
  '--extra-body',
  '--no-stream',
  '--api',
  '--target',
];
/** Mean lengths within this factor count as the same, since random lengths differ from run to run. */
const LENGTH_FACTOR = 1.2;
/** Hit rates of the prefix cache within this distance count as the same. */
const HIT_RATE_GAP = 0.1;

interface Context {
  pairs: Pair[];
  sameSlo: boolean;
  names: SideNames;
}

export function warningsOf(a: ComparedRun, b: ComparedRun, { pairs, sameSlo, names }: Context): Warning[] {
  const [simulated, real] = a.report.simulated ? [names.a, names.b] : [names.b, names.a];
  return listWarnings({
    saved_summary: savedNote(
      [a.file !== undefined && names.a, b.file !== undefined && names.b].filter((name) => name !== false),
    ),
    grid_winner: [winnerNote(names.a, a), winnerNote(names.b, b)].filter(Boolean).join(' '),
    simulated_and_real:
      a.report.simulated !== b.report.simulated &&
      `${capitalized(simulated)} is simulated and ${real} is real, so the changes say nothing about any server. Compare two real sessions.`,
    workloads_differ: workloadDifference(a, b, pairs),
    timings_rose: closedLoopRise(pairs, names),
    token_sources_differ: tokenSourceDifference(a.report, b.report, names),
    timing_sources_differ: timingSourceDifference(a.report, b.report, names),
    cache_hit_rates_differ: hitRateDifference(a.report, b.report, names),
    slos_differ:
      !sameSlo && 'The SLOs differ, so goodput is not compared. To compare it, run both with the same --slo.',
    settings_unreadable:
      !(a.setup && b.setup) &&
      `runtime_settings.json of ${a.setup ? names.b : names.a} cannot be read, so no setting is compared. Restore that file, or check yourself that the workloads are the same.`,
    same_session:
      a.report.session === b.report.session &&
      `${capitalized(names.a)} and ${names.b} are the same session. Choose another one from benchtop ls.`,
  });
}

/** Turns the messages that apply into warnings, whose codes are the keys. */
export function listWarnings(messages: Record<string, string | false | null>): Warning[] {
  return Object.entries(messages).flatMap(([code, message]) => (message ? [{ code, message }] : []));
}

function savedNote(saved: string[]): string | null {
  if (saved.length === 0) return null;
  const subject = `${capitalized(saved.join(' and '))} ${saved.length > 1 ? 'are saved summaries' : 'is a saved summary'}`;
  return `${subject}, so there are no intervals, and most settings are not compared. Check that the workloads are the same.`;
}

function winnerNote(name: string, run: ComparedRun): string | null {
  const side = capitalized(name);
  if (run.winner)
    return `${side} is a grid, so only its winner is compared: ${describeParams(run.winner.params)}. To compare its other configurations, run both with the same --grid.`;
  return isGrid(run) && run.levels.length === 0
    ? `${side} is a grid without a winner to compare. See why with benchtop report, and finish it with benchtop continue.`
    : null;
}

/** A stage of a ramp inherits the queue of the stage before it, so it depends on the whole ramp. */
function rampsDiffer(a: ComparedRun, b: ComparedRun): boolean {
  if (a.ramp === undefined || b.ramp === undefined) return false;
  const [first, second] = [a, b].map(({ ramp }) => ramp && [ramp.knob, ramp.from, ramp.to, ramp.duration_ms].join());
  return first !== second;
}

/** Describes how the two workloads differ, without quoting any of the user's text. */
function workloadDifference(a: ComparedRun, b: ComparedRun, pairs: Pair[]): string | null {
  const settings = differences(a, b).map(({ setting }) => setting);
  const shared = pairs.flatMap(([from, to]) => (from && to ? [{ from, to }] : []));
  const found = [
    ...settings.filter((setting) => WORKLOAD_SETTINGS.includes(setting)),
    ...(rampsDiffer(a, b) ? [a.ramp && b.ramp ? 'the range or duration of --ramp' : '--ramp'] : []),
    ...shared
      .filter(({ from, to }) => loadName(from.load) !== loadName(to.load))
      .map(({ from, to }) => `the load (${loadName(from.load)} against ${loadName(to.load)})`),
    ...(['input', 'output'] as const).flatMap((side) =>
      shared.flatMap(({ from, to }) => lengthDifference(side, from.figures, to.figures) ?? []).slice(0, 1),
    ),
  ];
  if (found.length === 0) return null;
  const list = new Intl.ListFormat('en-GB').format(new Set(found));
  return `The workloads differ in ${list}, which can cause a change or hide one. Run both with the same workload.`;
}

function lengthDifference(side: 'input' | 'output', a: Figures, b: Figures): string | null {
  const [first, second] = [a, b].map(({ tokens, samples }) => tokens[side] && tokens[side] / samples.completed);
  if (!first || !second || a.tokens.source !== b.tokens.source) return null;
  if (Math.max(first / second, second / first) <= LENGTH_FACTOR) return null;
  return `the mean ${side} length (${formatNumber(first)} against ${formatNumber(second)} tokens)`;
}

function tokenSourceDifference(a: Figures, b: Figures, names: SideNames): string | null {
  const [first, second] = [a.tokens.source, b.tokens.source];
  if (first === null || second === null || first === second) return null;
  return (
    `Tokens were counted from ${first} in ${names.a} and from ${second} in ${names.b}, which alone can move tokens/s and TPOT. ` +
    'Have both servers report their usage, or go by TTFT, latency and the rate of requests.'
  );
}

function hitRateDifference(a: Figures, b: Figures, names: SideNames): string | null {
  const [first = null, second = null] = [a, b].map(({ tokens }) => tokens.cache_hit_rate);
  if (first === null || second === null || Math.abs(first - second) <= HIT_RATE_GAP) return null;
  return (
    `The prefix cache's hit rate was ${formatShare(first)} in ${names.a} and ${formatShare(second)} in ${names.b}, which alone can move TTFT and throughput. ` +
    'Unless the cache is what you are testing, restart the server before each run.'
  );
}

/** Reports from before there were kernel timestamps name no source. */
function timingSourceDifference(a: Report, b: Report, names: SideNames): string | null {
  // Jobs have no replies to time, and `workloads_differ` covers a comparison of jobs with requests.
  if (runsJobs(a) || runsJobs(b)) return null;
  const [first, second] = [a, b].map(({ timing_source }) => timing_source === 'kernel');
  if (first === second || a.latency_ms.count === 0 || b.latency_ms.count === 0) return null;
  const [stamped, other] = first ? [names.a, names.b] : [names.b, names.a];
  return `${capitalized(stamped)} has the kernel's timestamps, but the timings of ${other} include benchtop's delay in reading replies. Under heavy load, run ${other} again over plain HTTP.`;
}
