import { percentileOf } from '../metrics/histogram.js';
import type { Statistic } from '../protocol/figure-keys.js';
import type { Distribution } from '../protocol/report.js';
import { blockMeans, CELLS, onlyGrows, type StandardError, standardError } from './blocks.js';

/** Fewer samples cannot show whether neighbours are correlated. */
const MIN_SAMPLES = 20;
/** Samples in one batch are correlated, so one or two batches do not show the noise. */
const MIN_TURNS = 3;
/** A high percentile needs values this many standard errors beyond it, because the length of the tail is unknown. */
const TAIL_ERRORS = 3;

export interface Noise {
  freedom: number;
  samples: number;
  /** Returns the limits at `t` standard errors. */
  limits(t: number): [number, number];
}

/** A shortage replaces an interval. `samplesNeeded` is `null` if the metric never settled. */
interface Shortage {
  samplesNeeded: number | null;
}

export interface Estimate {
  value: number | null;
  /** The noise is `null` if only the value was saved, without its samples. */
  noise: Noise | Shortage | null;
  /** A timing also has the distribution of its single values. */
  spread?: Distribution;
  rising?: boolean;
}

interface Basis {
  samples: number;
  /** The samples in flight were replaced this many times. */
  turns: number;
  /** These shares of the run, at its start and its end, are left out of the noise estimate. */
  ramps: [number, number];
}

type Limits = (value: number, error: number, t: number) => [number, number];

/**
 * `values` are the timings in time order. No queue can grow without bound in a closed loop, so a rise there counts as
 * noise and widens the interval.
 */
export function timingEstimates(
  spread: Distribution,
  values: Float64Array,
  basis: Basis,
  closedLoop: boolean,
): Record<Statistic, Estimate> {
  const cells = cellMeans(values, basis);
  const rising = shortageOf(basis) === null && onlyGrows(steadyPart(cells, basis));
  const unsettled = (value: number | null): Estimate => ({ value, noise: { samplesNeeded: null }, rising });
  const settled = closedLoop || !rising;
  const sorted = values.toSorted();
  const percentile = (value: number | null, share: number): Estimate =>
    settled
      ? { value, noise: percentileNoise(value ?? 0, share, values, sorted, basis), spread, rising }
      : unsettled(value);
  return {
    mean: settled ? { ...estimate(spread.mean, cells, basis, scaledLimits), spread, rising } : unsettled(spread.mean),
    p50: percentile(spread.p50, 0.5),
    p90: percentile(spread.p90, 0.9),
    p95: percentile(spread.p95, 0.95),
    p99: percentile(spread.p99, 0.99),
  };
}

/** Uses Woodruff's method: the share of values below a percentile is a mean, whose limits map back to percentiles. */
function percentileNoise(
  value: number,
  share: number,
  values: Float64Array,
  sorted: Float64Array,
  basis: Basis,
): Noise | Shortage {
  const shortage = shortageOf(basis);
  const blocks = shortage ? null : steadyError(cellMeans(values, basis, value), basis);
  const error = Math.max(blocks?.size ?? 0, Math.sqrt((share * (1 - share)) / Math.max(1, values.length)));
  const forTail = share > 0.5 ? basis.samples * ((TAIL_ERRORS * error) / (1 - share)) ** 2 : 0;
  if (blocks === null || forTail > basis.samples)
    return { samplesNeeded: Math.max(forTail, shortage?.samplesNeeded ?? 0) };
  const at = (place: number): number => {
    const within = Math.min(1, Math.max(0, place));
    const known = percentileOf(sorted, 100 * within) ?? value;
    // Past the last value, the limit goes on by the same factor for each standard error.
    return place === within || value === 0 ? known : value * (known / value) ** ((place - share) / (within - share));
  };
  return {
    freedom: blocks.freedom,
    samples: basis.samples,
    limits: (t) => [Math.min(value, at(share - t * error)), Math.max(value, at(share + t * error))],
  };
}

/** `amounts` holds the work done in each equal part of `durationS`. */
export function rateEstimate(value: number | null, amounts: Float64Array, durationS: number, basis: Basis): Estimate {
  const rates = amounts.map((amount) => (amount * amounts.length) / durationS);
  // A measured rate of 0 does not rule out a small one.
  return estimate(value, rates, basis, (known, error, t) =>
    known === 0 ? [0, t ** 2 / durationS] : scaledLimits(known, error, t),
  );
}

/** Uses Wilson's limits for the share of ones, with the effective sample size that the blocks show. */
export function shareEstimate(value: number | null, outcomes: Float64Array, basis: Basis): Estimate {
  return estimate(value, cellMeans(outcomes, basis), basis, (share, error, t) => {
    const effectiveSize = Math.min(outcomes.length, error > 0 ? (share * (1 - share)) / error ** 2 : outcomes.length);
    const pull = t ** 2 / effectiveSize;
    const reach = Math.sqrt(pull * share * (1 - share) + pull ** 2 / 4);
    return [(share + pull / 2 - reach) / (1 + pull), (share + pull / 2 + reach) / (1 + pull)];
  });
}

function estimate(value: number | null, cells: Float64Array, basis: Basis, limits: Limits): Estimate {
  const shortage = shortageOf(basis);
  if (value === null || shortage !== null) return { value, noise: shortage ?? { samplesNeeded: MIN_SAMPLES } };
  const error = steadyError(cells, basis);
  return {
    value,
    noise: { freedom: error.freedom, samples: basis.samples, limits: (t) => limits(value, error.size, t) },
  };
}

function shortageOf({ samples, turns }: Basis): Shortage | null {
  if (samples >= MIN_SAMPLES && turns >= MIN_TURNS) return null;
  // One extra turn is needed, because the first and the last are not full.
  return { samplesNeeded: Math.max(MIN_SAMPLES, (samples * (MIN_TURNS + 1)) / turns) };
}

function steadyError(cells: Float64Array, basis: Basis): StandardError {
  const steady = steadyPart(cells, basis);
  return standardError(steady, Math.max(MIN_TURNS, (basis.turns * steady.length) / cells.length));
}

function steadyPart(cells: Float64Array, { ramps: [start, end] }: Basis): Float64Array {
  return cells.subarray(Math.round(start * cells.length), Math.round((1 - end) * cells.length));
}

/** Times and rates are positive and skewed, so their limits are symmetric on a logarithmic scale. */
function scaledLimits(value: number, error: number, t: number): [number, number] {
  const factor = value > 0 ? Math.exp((t * error) / value) : 1;
  return [value / factor, value * factor];
}

function cellMeans(values: Float64Array, { samples }: Basis, upTo?: number): Float64Array {
  return blockMeans(values, Math.min(CELLS, samples, values.length), upTo);
}
