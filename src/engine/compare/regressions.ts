import { farBeyond, roundedUp } from '../intervals/change.js';
import { isSelfLimiting } from '../intervals/load-level.js';
import { type FigureChange, figureName, higherIsBetter } from '../protocol/figure-keys.js';
import type { Figures } from '../protocol/report.js';
import { formatExactShare, formatInteger } from '../util/format.js';
import type { Gate, SideNames } from './comparison.js';
import { type RunLevel, risingTimings, roseFarAbove } from './stages.js';

export interface Regression {
  verdict: Gate['verdict'];
  text: string;
  /** A named limit had no interval to be judged by. */
  unjudged?: boolean;
}

/** What the gate knows about one load that both sessions ran. */
export interface JudgedLevel {
  a: RunLevel;
  b: RunLevel;
  /** These are the printed rows. */
  figures: FigureChange[];
  /** Returns a row with its one-sided interval, which only decides whether a loss is beyond the limit. */
  oneSided(change: FigureChange): FigureChange;
  noun: string;
  names: SideNames;
  /** Turns each text into a finding about this load. */
  found(verdict: Gate['verdict'], ...texts: (string | false)[]): Regression[];
}

/** Judges one load against a limit that holds for all its metrics. */
export function stageFindings(level: JudgedLevel, limit: number): Regression[] {
  const faults = clearLosses(level, limit);
  return faults.length > 0 ? faults : possibleLosses(level, limit);
}

/** Returns the findings that fail the gate. */
function clearLosses(level: JudgedLevel, limit: number): Regression[] {
  const { a, b, oneSided, noun, names, found } = level;
  const { changes, errors, latency } = rowsOf(level);
  const isSure = (change: FigureChange): boolean => (lossInterval(change)?.[0] ?? 0) > limit;
  const sure = changes.filter((change) => isSure(change) || isSure(oneSided(change)));
  const shownInTable = sure.filter(({ verdict }) => verdict === 'worse');
  const beyond = `by more than ${formatExactShare(limit)}`;
  const tested = `a one-sided test shows that ${names.b} is worse ${beyond}`;
  const overloaded = roseFarAbove(a, b, limit);
  return found(
    'failed',
    shownInTable.length > 0
      ? `${tested}: ${listFigures(shownInTable, noun)}`
      : sure.length > 0 &&
          `${tested}: ${listFigures(sure, noun)}. The table's two-sided test needs longer runs to show it`,
    overloaded &&
      (isSelfLimiting(b.load)
        ? `timings rose throughout a run, and ${names.b}'s went far beyond ${names.a}'s`
        : `${names.b} is overloaded: waiting times kept growing, and went far beyond ${names.a}'s`),
    !overloaded &&
      latency?.interval === null &&
      farBeyond(a.figures.latency_ms, b.figures.latency_ms, limit) &&
      `latency mean is worse ${beyond}, and by far more than single ${noun}s differ`,
    errors !== undefined && failuresRose(oneSided(errors), a.figures, b.figures, limit) && `more ${noun}s failed`,
  );
}

/** Returns what a load that passes still leaves in doubt. */
function possibleLosses(level: JudgedLevel, limit: number): Regression[] {
  const { a, b, oneSided, noun, names, found } = level;
  const { changes, errors, latency } = rowsOf(level);
  const named = (some: FigureChange[]): string => listFigures(some, noun);
  const worse = changes.filter((change) => change.verdict === 'worse');
  // A p99 without an interval is too noisy to be held against a limit.
  const unjudged = changes.filter(({ figure, interval }) => interval === null && figure.endsWith('p99'));
  const suspects = changes.filter((change) => !unjudged.includes(change) && lossOf(change, change.change ?? 0) > limit);
  const open = suspects.filter((change) => !worse.includes(change));
  const longer = Math.min(...suspects.map((change) => timesLonger(oneSided(change), limit)));
  const rising = risingTimings(a, b).length + risingTimings(b, a).length > 0;
  const room = (latency && lossInterval(latency)?.[1]) ?? 0;
  return [
    ...found('worse', worse.length > 0 && `${names.b} is worse: ${named(worse)}`),
    ...found(
      'inconclusive',
      open.length > 0 &&
        `${names.b} measured worse by more than ${formatExactShare(limit)}, which may be noise: ${named(open)}`,
      Number.isFinite(longer) &&
        `run both ${longer > 100 ? 'over 100' : `about ${roundedUp(Math.max(2, longer))}`} times as long for a clear result`,
      rising &&
        ([a, b].every(({ load }) => isSelfLimiting(load))
          ? 'timings rose throughout a run, so they depend on its length'
          : 'timings kept rising, as they do behind a growing queue. Run both for longer, or at a lower load'),
      typeof latency?.samples_needed === 'number' &&
        `the runs are too short to judge. Run both for about ${formatInteger(latency.samples_needed)} ${noun}s or more`,
      (errors?.change ?? 0) > (errors?.a === 0 ? 0 : limit) && `more ${noun}s failed, but that may be chance`,
    ),
    ...found(
      'no_loss_shown',
      suspects.length === 0 &&
        room > limit &&
        `the noise could hide a loss of up to ${formatInteger(Math.ceil(100 * room))}% in latency mean`,
      unjudged.length > 0 && latency?.interval !== null && `not judged for lack of an interval: ${named(unjudged)}`,
    ),
  ];
}

/** `changes` are the comparable rows besides the error rate, and `latency` is the mean latency among them. */
function rowsOf({ figures }: JudgedLevel): { changes: FigureChange[]; errors?: FigureChange; latency?: FigureChange } {
  const changes = figures.filter(({ figure, verdict }) => figure !== 'error_rate' && verdict !== 'not_comparable');
  return {
    changes,
    errors: figures.find(({ figure }) => figure === 'error_rate'),
    latency: changes.find(({ figure }) => figure === 'latency_ms.mean'),
  };
}

export function listFigures(changes: FigureChange[], noun: string): string {
  return changes.map(({ figure }) => figureName(figure, noun)).join(', ');
}

/** One burst of failures is never significant, so a first or a large rise treats the failures as independent. */
export function failuresRose(
  { a: before, change, verdict }: FigureChange,
  a: Figures,
  b: Figures,
  limit: number,
): boolean {
  const share = (a.samples.failed + b.samples.failed) / (a.samples.issued + b.samples.issued);
  const error = Math.sqrt(share * (1 - share) * (1 / a.samples.issued + 1 / b.samples.issued));
  return verdict === 'worse' || (change ?? 0) > Math.max(2 * error, before === 0 ? 0 : limit);
}

/** Estimates how much longer both runs must be to show the loss. Noise falls with the square root of the length. */
function timesLonger(change: FigureChange, limit: number): number {
  const [least] = lossInterval(change) ?? [];
  if (least === undefined) return Number.POSITIVE_INFINITY;
  const loss = lossOf(change, change.change ?? 0);
  return ((loss - least) / (loss - limit)) ** 2;
}

export function lossInterval(change: FigureChange): number[] | null {
  return change.interval?.map((end) => lossOf(change, end)).sort((first, second) => first - second) ?? null;
}

export function lossOf({ figure }: FigureChange, moved: number): number {
  return higherIsBetter(figure) ? -moved : moved;
}
