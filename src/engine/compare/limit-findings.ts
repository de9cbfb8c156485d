import { type FigureChange, figureName, type Timing } from '../protocol/figure-keys.js';
import { formatExactShare, formatInteger, formatNumber } from '../util/format.js';
import type { MetricLimit, SideNames } from './comparison.js';
import type { Limits } from './limits.js';
import {
  failuresRose,
  type JudgedLevel,
  listFigures,
  lossInterval,
  lossOf,
  type Regression,
  stageFindings,
} from './regressions.js';

/** With fewer values, noise alone would put a p99 beyond any limit in about half of all comparisons. */
const VALUES_FOR_P99 = 1000;
/** Without this margin, rounding would put a change of exactly the limit beyond it. */
const ROUNDING = 1e-9;

/** Judges one load: each named metric against its own limit, and the others against the general one. */
export function levelFindings(level: JudgedLevel, { fail_on, limits }: Limits): Regression[] {
  const { figures, noun, names, found } = level;
  const empty = (['b', 'a'] as const).find((side) => level[side].figures.samples.completed === 0);
  if (empty !== undefined) return found('failed', `${names[empty]} completed no ${noun}`);
  const named = limits.flatMap((limit) => namedFindings(level, limit));
  const rest = { ...level, figures: figures.filter((row) => !limits.some(({ figure }) => figure === row.figure)) };
  if (fail_on === null) return [...named, ...failureFindings(rest, Math.min(...limits.map(({ limit }) => limit)))];
  const isPlain = figures.some(({ verdict }) => verdict === 'no_interval');
  return [...named, ...(isPlain ? plainFindings(rest, fail_on) : stageFindings(rest, fail_on))];
}

function namedFindings(level: JudgedLevel, { figure, limit, text }: MetricLimit): Regression[] {
  const { figures, oneSided, noun, names, found } = level;
  const bound = `the limit ${text}`;
  const name = figureName(figure, noun);
  const row = figures.find((each) => each.figure === figure);
  if (row === undefined || row.verdict === 'not_comparable')
    return found(
      'failed',
      `${bound} cannot be judged, because ${whyMissing(row, name, names)}. Run both alike, or drop this limit`,
    );
  const loss = measuredLoss(row);
  const isBeyond = loss > limit + ROUNDING;
  const measured = `${name} ${describeLoss(row, loss)}`;
  if (row.verdict === 'no_interval') return found('failed', isBeyond && `${measured}, which breaks ${bound}`);
  const least = [row, oneSided(row)].flatMap((each) => lossInterval(each)?.[0] ?? []);
  if (least.some((each) => each > limit)) return found('failed', `${measured}, which clearly breaks ${bound}`);
  if (row.interval === null && row.a !== 0) {
    const basis = `There is no interval, so only the measured change was judged. ${adviceFor(row, noun)}`;
    if (isBeyond) return found('failed', `${measured}, which breaks ${bound}. ${basis}`);
    return found('inconclusive', `${measured}, so it does not break ${bound}. ${basis}`).map((each) => ({
      ...each,
      unjudged: true,
    }));
  }
  // A change from 0 has no interval as a share, but its verdict still says whether it is clear.
  if (row.interval === null && isBeyond) return found('failed', `${measured}, which breaks ${bound}`);
  if (row.verdict === 'worse') return found('worse', `${measured}, which does not clearly break ${bound}`);
  if (isBeyond)
    return found('inconclusive', `${measured}, which would break ${bound} but may be noise. Run both for longer`);
  const room = lossInterval(row)?.[1] ?? 0;
  return found('no_loss_shown', room > limit && `the noise could hide a loss of up to ${amount(row, room)} in ${name}`);
}

/** A saved summary has no intervals, so the general limit is held against each plain change. */
function plainFindings(level: JudgedLevel, limit: number): Regression[] {
  const { a, b, figures, noun, names, found } = level;
  const changes = figures.filter(({ figure, verdict }) => figure !== 'error_rate' && verdict === 'no_interval');
  const unjudged = changes.filter(({ figure }) => {
    const [timing, statistic] = figure.split('.') as [`${Timing}_ms`, string?];
    return statistic === 'p99' && Math.min(a.figures[timing].count, b.figures[timing].count) < VALUES_FOR_P99;
  });
  const beyond = changes.filter((row) => !unjudged.includes(row) && measuredLoss(row) > limit + ROUNDING);
  return [
    ...found(
      'failed',
      beyond.length > 0 &&
        `${names.b} measured worse by more than ${formatExactShare(limit)}: ${listFigures(beyond, noun)}`,
    ),
    ...failureFindings(level, limit),
    ...found(
      'no_loss_shown',
      unjudged.length > 0 &&
        `not judged with fewer than ${formatInteger(VALUES_FOR_P99)} values: ${listFigures(unjudged, noun)}`,
    ),
  ];
}

/** Failed requests have no timings, so a rise in failures could otherwise pass every limit. */
function failureFindings({ a, b, figures, oneSided, noun, found }: JudgedLevel, limit: number): Regression[] {
  const errors = figures.find(({ figure }) => figure === 'error_rate');
  const rose = errors !== undefined && failuresRose(oneSided(errors), a.figures, b.figures, limit);
  return found('failed', rose && `more ${noun}s failed`);
}

/** Any change from 0 is infinitely large. */
function measuredLoss(row: FigureChange): number {
  return lossOf(row, row.change ?? (row.b ? Number.POSITIVE_INFINITY : 0));
}

function describeLoss(row: FigureChange, loss: number): string {
  if (loss === 0) return 'is unchanged';
  return Number.isFinite(loss) ? `is ${amount(row, Math.abs(loss))} ${loss > 0 ? 'worse' : 'better'}` : 'rose from 0';
}

function amount({ figure }: FigureChange, share: number): string {
  return formatNumber(100 * share) + (figure === 'error_rate' ? ' points' : '%');
}

function whyMissing(row: FigureChange | undefined, name: string, names: SideNames): string {
  if (row === undefined || (row.a === null && row.b === null)) return `neither session measured ${name}`;
  return row.a !== null && row.b !== null
    ? 'the SLOs differ'
    : `${row.a === null ? names.a : names.b} did not measure ${name}`;
}

function adviceFor({ samples_needed, verdict }: FigureChange, noun: string): string {
  if (samples_needed !== null) return `Run both for about ${formatInteger(samples_needed)} ${noun}s`;
  return verdict === 'never_settled' ? 'Timings kept rising, so run both at a lower load' : 'Run both for longer';
}
