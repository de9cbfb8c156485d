import { type FigureChange, type FigureKey, higherIsBetter } from '../protocol/figure-keys.js';
import type { Distribution } from '../protocol/report.js';
import type { Estimate, Noise } from './estimates.js';
import { criticalT } from './student-t.js';

/** An interval that includes both 0 and a change by this factor counts as too little data. */
const WIDEST_FACTOR = 4;
/** A change this large that is still not significant also counts as too little data. */
const LARGE_CHANGE = { factor: 2, errorRate: 0.05 };
/** The samples needed aim at an interval within `factor` at this t. Few blocks make t large, hence `leastGrowth`. */
const FORECAST = { t: 3.5, factor: 2, leastGrowth: 3, mostGrowth: 100 };
/** A gap must be this many standard deviations, since a short run may be worth only one sample. */
const CLEAR_DEVIATIONS = 2;
const MIN_SAMPLES_FOR_STD = 3;

interface Margins {
  value: number;
  down: number;
  up: number;
}

/** Computes how a metric changed from A to B. The interval misses the true change with probability `alpha`. */
export function changeOf(figure: FigureKey, a: Estimate, b: Estimate, alpha: number): FigureChange {
  const bare = { figure, a: a.value, b: b.value, change: null, interval: null, samples_needed: null };
  if (a.value === null || b.value === null) return { ...bare, verdict: 'not_comparable' };
  const absolute = figure === 'error_rate';
  const change = absolute ? b.value - a.value : a.value > 0 ? b.value / a.value - 1 : null;
  if (a.noise === null || b.noise === null) return { ...bare, change, verdict: 'no_interval' };
  if ('samplesNeeded' in a.noise || 'samplesNeeded' in b.noise) {
    const needs = [a.noise, b.noise].map((noise) => ('samplesNeeded' in noise ? noise.samplesNeeded : 0));
    if (needs.includes(null)) return { ...bare, change, verdict: 'never_settled' };
    return { ...bare, change, samples_needed: roundedUp(Math.max(...needs.map(Number))), verdict: 'too_few_samples' };
  }
  const t = criticalT(alpha, jointFreedom(a.noise, b.noise));
  const [from, to] = [marginsOf(a.value, a.noise, t), marginsOf(b.value, b.noise, t)];
  const [least, most] = differenceLimits(from, to);
  const limits: [number, number] = absolute ? [least, most] : [leastRatio(to, from) - 1, 1 / leastRatio(from, to) - 1];
  // A change from 0 has no ratio.
  const interval = change !== null && limits.every(Number.isFinite) ? limits : null;
  const verdict = b.value > a.value === higherIsBetter(figure) ? 'better' : 'worse';
  if (least > 0 || most < 0) return { ...bare, change, interval, verdict };
  const fromRanges = rangeInterval(a.spread, b.spread);
  if (fromRanges !== null) return { ...bare, change, interval: fromRanges, verdict };

  const informative = absolute
    ? Math.abs(b.value - a.value) < LARGE_CHANGE.errorRate
    : a.value + b.value === 0 ||
      (isWithin(change, LARGE_CHANGE.factor) && limits.every((end) => isWithin(end, WIDEST_FACTOR)));
  if (informative && rangesOverlap(a.spread, b.spread))
    return { ...bare, change, interval, verdict: 'no_clear_change' };
  const samples_needed = roundedUp(Math.max(samplesToNarrow(a.noise), samplesToNarrow(b.noise)));
  return { ...bare, change, samples_needed, verdict: 'too_few_samples' };
}

function isWithin(change: number | null, factor: number): boolean {
  return change !== null && 1 + change < factor && 1 + change > 1 / factor;
}

/** Noise falls with the root of the number of samples. */
function samplesToNarrow({ samples, limits }: Noise): number {
  const [low, high] = limits(1);
  const error = low > 0 ? Math.log(high / low) / 2 : 0;
  // The other run's noise adds about as much again.
  const growth = 2 * ((FORECAST.t * error) / Math.log(FORECAST.factor)) ** 2;
  return samples * Math.min(FORECAST.mostGrowth, Math.max(FORECAST.leastGrowth, growth));
}

/** Rounds up to one digit, which is all the precision that a forecast has. */
export function roundedUp(count: number): number {
  const step = 10 ** Math.floor(Math.log10(count));
  return step * Math.ceil(count / step);
}

function marginsOf(value: number, noise: Noise, t: number): Margins {
  const [low, high] = noise.limits(t);
  return { value, down: value - low, up: high - value };
}

/** Returns Welch's degrees of freedom, which the noisier run dominates. */
function jointFreedom(a: Noise, b: Noise): number {
  const [first = 0, second = 0] = [a, b].map((noise) => {
    const [low, high] = noise.limits(1);
    return (high - low) ** 2;
  });
  return (first + second) ** 2 / (first ** 2 / a.freedom + second ** 2 / b.freedom) || Math.min(a.freedom, b.freedom);
}

/** Combines asymmetric limits by Zou and Donner's MOVER method. */
function differenceLimits(from: Margins, to: Margins): [number, number] {
  const difference = to.value - from.value;
  return [difference - Math.hypot(to.down, from.up), difference + Math.hypot(to.up, from.down)];
}

/** Returns the ratio r at which the lower limit of `top` - r × `bottom` is 0. */
function leastRatio(top: Margins, bottom: Margins): number {
  const product = top.value * bottom.value;
  const rest = top.value ** 2 - top.down ** 2;
  if (rest <= 0) return 0;
  return rest / (product + Math.sqrt(Math.max(0, product ** 2 - rest * (bottom.value ** 2 - bottom.up ** 2))));
}

function rangesOverlap(a: Distribution | undefined, b: Distribution | undefined): boolean {
  if (!a?.min || !a.max || !b?.min || !b.max) return true;
  return a.min <= b.max && b.min <= a.max;
}

/** Returns an interval from the ranges of single values, for runs far apart but too short for batch means. */
function rangeInterval(a: Distribution | undefined, b: Distribution | undefined): [number, number] | null {
  if (!a?.min || !a.max || !b?.min || !b.max || rangesOverlap(a, b)) return null;
  return farBeyond(a, b, 0) || farBeyond(b, a, 0) ? [b.min / a.max - 1, b.max / a.min - 1] : null;
}

/** Says whether B's mean exceeds A's by `limit` plus the spread of single samples, on a logarithmic scale. */
export function farBeyond(a: Distribution, b: Distribution, limit: number): boolean {
  if (!a.mean || !b.mean || Math.min(a.count, b.count) < MIN_SAMPLES_FOR_STD) return false;
  const deviation = Math.hypot((a.std ?? 0) / a.mean, (b.std ?? 0) / b.mean);
  return Math.log(b.mean / a.mean / (1 + limit)) > CLEAR_DEVIATIONS * deviation;
}
