import { farBeyond, roundedUp } from '../intervals/change.js';
import { isClosedLoop } from '../intervals/load-level.js';
import { type FigureChange, figureName, higherIsBetter } from '../protocol/figure-keys.js';
import type { Figures } from '../protocol/report.js';
import { formatExactShare, formatInteger } from '../util/format.js';
import type { Gate } from './comparison.js';
import type { RunLevel } from './stages.js';
import { risingTimings, roseFarAbove } from './stages.js';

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
  /** Makes a finding about this load of each text. */
  found(verdict: Gate['verdict'], ...texts: (string | false)[]): Regression[];
}

/** Judges one load against a limit that holds for all its metrics. */
export function stageFindings({ a, b, figures, oneSided, noun, found }: JudgedLevel, limit: number): Regression[] {
  const named = (changes: FigureChange[]): string => listFigures(changes, noun);
  const changes = figures.filter(({ figure, verdict }) => figure !== 'error_rate' && verdict !== 'not_comparable');
  const errors = figures.find(({ figure }) => figure === 'error_rate');
  const latency = changes.find(({ figure }) => figure === 'latency_ms.mean');
  const isSure = (change: FigureChange): boolean => (lossInterval(change)?.[0] ?? 0) > limit;
  const sure = changes.filter((change) => isSure(change) || isSure(oneSided(change)));
  const plain = sure.filter(({ verdict }) => verdict === 'worse');
  const beyond = `by more than ${formatExactShare(limit)}`;
  const rising = risingTimings(a, b).length + risingTimings(b, a).length > 0;
  const overloaded = roseFarAbove(a, b, limit);
  const faults = found(
    'failed',
    plain.length > 0 && `a one-sided test shows B worse ${beyond}: ${named(plain)}`,
    plain.length === 0 &&
      sure.length > 0 &&
      `a one-sided test shows B worse ${beyond}: ${named(sure)}. The table's two-sided test needs longer runs to show it`,
    overloaded &&
      (isClosedLoop(b.load)
        ? "timings rose throughout a run, and B's went far beyond A's"
        : "B is overloaded: waiting times kept growing, and B's went far beyond A's"),
    !overloaded &&
      latency?.interval === null &&
      farBeyond(a.figures.latency_ms, b.figures.latency_ms, limit) &&
      `latency mean is worse ${beyond}, and by far more than single ${noun}s differ`,
    errors !== undefined && failuresRose(oneSided(errors), a.figures, b.figures, limit) && `more ${noun}s failed`,
  );
  if (faults.length > 0) return faults;

  const worse = changes.filter((change) => change.verdict === 'worse');
  // A p99 of few samples is off by more than any limit, in every other pair.
  const judged = changes.filter(({ figure, interval }) => interval !== null || !figure.endsWith('p99'));
  const suspects = judged.filter((change) => lossOf(change, change.change ?? 0) > limit);
  const open = suspects.filter((change) => !worse.includes(change));
  const longer = Math.min(...suspects.map((change) => timesLonger(oneSided(change), limit)));
  const room = (latency && lossInterval(latency)?.[1]) ?? 0;
  const unjudged = changes.filter((change) => !judged.includes(change));
  return [
    ...found('worse', worse.length > 0 && `B is worse: ${named(worse)}`),
    ...found(
      'inconclusive',
      open.length > 0 && `B measured worse ${beyond}, which may be noise: ${named(open)}`,
      Number.isFinite(longer) &&
        `run both ${longer > 100 ? 'over 100' : `about ${roundedUp(Math.max(2, longer))}`} times as long for a clear result`,
      rising &&
        ([a, b].every(({ load }) => isClosedLoop(load))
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
