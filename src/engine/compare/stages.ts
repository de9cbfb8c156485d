import { changeOf } from '../intervals/change.js';
import type { Estimate } from '../intervals/estimates.js';
import { isSelfLimiting, type Level } from '../intervals/load-level.js';
import type { FigureChange, FigureKey } from '../protocol/figure-keys.js';
import { describeLoad, type Load } from '../protocol/load.js';
import type { Params } from '../protocol/plan.js';
import { batchTokenRate } from '../protocol/report.js';
import { describeParams } from '../wording/config.js';
import type { SideNames, StageComparison, StageSide } from './comparison.js';

/** Behind long replies, a growing queue shows in TTFT well before it does in latency. */
const TIMINGS = ['latency_ms', 'ttft_ms'] as const;
/** A queue that is merely busy also grows for a while, but seldom to this many times the other run's p99. */
const FAR_ABOVE = { latency_ms: 2, ttft_ms: 5 };

/** In a grid, a level belongs to one configuration. */
export interface RunLevel extends Level {
  config?: number | null;
  params?: Params;
}

export type Pair = [RunLevel | undefined, RunLevel | undefined];

/** Loads with the same name are the same load. */
export function loadName(load: Load): string {
  return describeLoad(load) + ('burstiness' in load ? `, burstiness ${load.burstiness}` : '');
}

/** Names a load, after its configuration if it has one. */
export function levelName({ load, params }: Pick<RunLevel, 'load' | 'params'>): string {
  return (params ? `${describeParams(params)}, ` : '') + loadName(load);
}

/** Chooses the metrics to compare: those that are `named`, and with `usual` also those that every table lists. */
export interface Selection {
  usual: boolean;
  named: FigureKey[];
}

/** Compares each pair. `chance` bounds the probability that any interval misses. Goodput needs the same SLO. */
export function compareLevels(
  pairs: Pair[],
  sameSlo: boolean,
  chance: number,
  selection: Selection,
): StageComparison[] {
  const tests = pairs
    .flatMap((pair) => figuresOf(pair, selection))
    .filter(([, ...both]) => both.every(({ noise }) => noise && 'limits' in noise));
  // Bonferroni's split holds however the figures depend on each other.
  const alpha = chance / Math.max(1, tests.length);
  return pairs.map((pair) => ({
    a: sideOf(pair[0]),
    b: sideOf(pair[1]),
    figures: figuresOf(pair, selection).map(
      ([figure, from, to]): FigureChange =>
        figure === 'goodput_per_s' && !sameSlo
          ? { ...changeOf(figure, from, { ...to, value: null }, alpha), b: to.value }
          : changeOf(figure, from, to, alpha),
    ),
  }));
}

export function pairUp(a: RunLevel[], b: RunLevel[]): Pair[] {
  if (a.length === 1 && b.length === 1) return [[a[0], b[0]]];
  const named = (levels: RunLevel[]): Map<string, RunLevel> =>
    new Map(levels.map((level) => [loadName(level.load), level]));
  const [first, second] = [named(a), named(b)];
  return [...new Set([...first.keys(), ...second.keys()])].map((name) => [first.get(name), second.get(name)]);
}

function figuresOf([a, b]: Pair, { usual, named }: Selection): [FigureKey, Estimate, Estimate][] {
  if (!a || !b) return [];
  const steady = rampAlike(a, b);
  return [...a.estimates(steady)].flatMap(([figure, from]): [FigureKey, Estimate, Estimate][] => {
    const to = b.estimates(steady).get(figure);
    const listed = usual && isUsual(figure, [a, b]) && (from.value !== null || to?.value !== null);
    return to !== undefined && (listed || named.includes(figure)) ? [[figure, from, to]] : [];
  });
}

function isUsual(figure: FigureKey, levels: Level[]): boolean {
  if (figure === 'input_tokens_per_s') return levels.some(({ figures }) => batchTokenRate(figures.throughput) !== null);
  return !/\.p9[05]$/.test(figure);
}

/** Says whether filling and draining the server affects both runs alike. Otherwise it counts as noise. */
function rampAlike(a: Level, b: Level): boolean {
  if (a.load.mode !== 'concurrency' || loadName(a.load) !== loadName(b.load)) return false;
  const counts = [a, b].map(({ figures }) => figures.samples.issued);
  const [fewer, more] = [Math.min(...counts), Math.max(...counts)];
  return more <= 1.25 * fewer && a.load.concurrency * (1 / fewer - 1 / more) <= 0.01;
}

function sideOf(level: RunLevel | undefined): StageSide | null {
  if (!level) return null;
  const { load, stages, figures, params } = level;
  return { load, stages, completed: figures.samples.completed, ...(params && { params }) };
}

/** Lists the timings that rose throughout a level. `partner` decides whether the ramp is left out. */
export function risingTimings(level: Level, partner: Level): (typeof TIMINGS)[number][] {
  const estimates = level.estimates(rampAlike(level, partner));
  return TIMINGS.filter((timing) => estimates.get(`${timing}.mean`)?.rising);
}

/** Says whether a rising timing took B so far above A that no interval is needed. */
export function roseFarAbove(a: Level, b: Level, limit: number): boolean {
  return [...risingTimings(a, b), ...risingTimings(b, a)].some(
    (timing) =>
      (b.figures[timing].p90 ?? 0) >
      FAR_ABOVE[timing] * (1 + limit) * (a.figures[timing].p99 ?? Number.POSITIVE_INFINITY),
  );
}

/** Describes the first closed loop whose timings kept rising, which its verdicts do not show. */
export function closedLoopRise(pairs: Pair[], names: SideNames): string | null {
  for (const [a, b] of pairs) {
    if (!a || !b) continue;
    const sides = [
      { name: names.a, level: a, partner: b },
      { name: names.b, level: b, partner: a },
    ].filter(({ level, partner }) => isSelfLimiting(level.load) && risingTimings(level, partner).length > 0);
    if (sides[0] === undefined) continue;
    return (
      `At ${levelName(sides[0].level)}, timings more than doubled from the start to the end of ` +
      `${sides.map(({ name }) => name).join(' and ')}, which widens the intervals. ` +
      'The run may be too short, the server may have slowed, or later inputs may be longer. Run for longer, with --shuffle for a dataset.'
    );
  }
  return null;
}
