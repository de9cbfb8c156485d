import { describeLoad, type Load } from '../protocol/load.js';
import { changeOf } from './change.js';
import type { FigureChange, FigureKey, StageComparison, StageSide } from './comparison.js';
import type { Estimate } from './estimates.js';
import type { Level } from './load-level.js';

export type Pair = [Level | undefined, Level | undefined];

/** Loads with the same name are the same load. */
export function loadName(load: Load): string {
  return describeLoad(load) + ('burstiness' in load ? `, burstiness ${load.burstiness}` : '');
}

/** Compares each pair. `chance` bounds the probability that any interval misses. Goodput needs the same SLO. */
export function compareLevels(pairs: Pair[], sameSlo: boolean, chance: number): StageComparison[] {
  const tests = pairs.flatMap(figuresOf).filter(([, ...both]) => both.every(({ noise }) => 'limits' in noise));
  // Bonferroni's split holds however the figures depend on each other.
  const alpha = chance / Math.max(1, tests.length);
  return pairs.map((pair) => ({
    a: sideOf(pair[0]),
    b: sideOf(pair[1]),
    figures: figuresOf(pair).map(
      ([figure, from, to]): FigureChange =>
        figure === 'goodput_per_s' && !sameSlo
          ? { ...changeOf(figure, from, { ...to, value: null }, alpha), b: to.value }
          : changeOf(figure, from, to, alpha),
    ),
  }));
}

export function pairUp(a: Level[], b: Level[]): Pair[] {
  if (a.length === 1 && b.length === 1) return [[a[0], b[0]]];
  const named = (levels: Level[]): Map<string, Level> => new Map(levels.map((level) => [loadName(level.load), level]));
  const [first, second] = [named(a), named(b)];
  return [...new Set([...first.keys(), ...second.keys()])].map((name) => [first.get(name), second.get(name)]);
}

/** Lists the metrics that at least one of the two levels has. */
function figuresOf([a, b]: Pair): [FigureKey, Estimate, Estimate][] {
  if (!a || !b) return [];
  const steady = rampAlike(a, b);
  return [...a.estimates(steady)].flatMap(([figure, from]): [FigureKey, Estimate, Estimate][] => {
    const to = b.estimates(steady).get(figure);
    return to === undefined || (from.value === null && to.value === null) ? [] : [[figure, from, to]];
  });
}

/** Ramps that affect both runs alike are not noise. Other ramps stay in, and widen the interval. */
export function rampAlike(a: Level, b: Level): boolean {
  if (a.load.mode !== 'concurrency' || loadName(a.load) !== loadName(b.load)) return false;
  const counts = [a, b].map(({ figures }) => figures.samples.issued);
  const [fewer, more] = [Math.min(...counts), Math.max(...counts)];
  return more <= 1.25 * fewer && a.load.concurrency * (1 / fewer - 1 / more) <= 0.01;
}

function sideOf(level: Level | undefined): StageSide | null {
  return level ? { load: level.load, stages: level.stages, completed: level.figures.samples.completed } : null;
}
