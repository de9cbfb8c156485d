import { percentileOf } from '../metrics/histogram.js';
import type { Distribution } from '../protocol/report.js';
import { blockMeans, CELLS, onlyGrows, type StandardError, standardError } from './blocks.js';

/** With fewer, there is no telling whether neighbours are alike. */
const FEWEST_SAMPLES = 20;
/** Samples that are served together share their luck, so one or two batches show nothing of the noise. */
const FEWEST_TURNS = 3;
/** A p99 needs values this many standard errors beyond it, since nothing tells how long a tail is. */
const TAIL_ERRORS = 3;

export interface Noise {
  freedom: number;
  /** How many samples it was read from. */
  samples: number;
  /** The figure's limits at `t` standard errors. */
  limits(t: number): [number, number];
}

/** Why there is no interval: about how many samples one takes, or `null` if the figure only grows. */
export interface Shortage {
  samplesNeeded: number | null;
}

/** A figure of one run, and how far it may be off. */
export interface Estimate {
  value: number | null;
  noise: Noise | Shortage;
  /** Of a timing, the distribution of the single values. */
  spread?: Distribution;
  /** Whether the timing rose from the start of the run to its end. */
  rising?: boolean;
}

/** What a figure rests on. */
export interface Basis {
  samples: number;
  /** How often the samples being served were replaced by others. */
  turns: number;
  /** The shares of the run, at its start and at its end, that the noise is not read from. */
  ramps: [number, number];
}

type Limits = (value: number, error: number, t: number) => [number, number];

/**
 * `values` are those behind the distribution, in their order. In a closed loop no queue can grow without bound, so a
 * rise there is taken as noise, and widens the interval.
 */
export function timingEstimates(
  spread: Distribution,
  values: Float64Array,
  basis: Basis,
  closedLoop: boolean,
): Record<'mean' | 'p50' | 'p99', Estimate> {
  const cells = cellMeans(values, basis);
  const rising = shortageOf(basis) === null && onlyGrows(steadyPart(cells, basis));
  const { mean, p50, p99 } = spread;
  if (rising && !closedLoop) {
    const unsettled = { noise: { samplesNeeded: null }, rising };
    return {
      mean: { value: mean, ...unsettled },
      p50: { value: p50, ...unsettled },
      p99: { value: p99, ...unsettled },
    };
  }
  const sorted = values.toSorted();
  return {
    mean: { ...estimate(mean, cells, basis, scaledLimits), spread, rising },
    p50: { value: p50, noise: percentileNoise(p50 ?? 0, 0.5, values, sorted, basis), spread, rising },
    p99: { value: p99, noise: percentileNoise(p99 ?? 0, 0.99, values, sorted, basis), spread, rising },
  };
}

/** The share of values below a percentile is a mean, and its limits are read back as percentiles, after Woodruff. */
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

/** `amounts` is what was done in each of equal stretches of `durationS`. */
export function rateEstimate(value: number | null, amounts: Float64Array, durationS: number, basis: Basis): Estimate {
  const rates = amounts.map((amount) => (amount * amounts.length) / durationS);
  // Having seen none does not rule out a few.
  return estimate(value, rates, basis, (known, error, t) =>
    known === 0 ? [0, t ** 2 / durationS] : scaledLimits(known, error, t),
  );
}

/** Wilson's limits for the share of ones, with as many independent samples as the blocks show them to be worth. */
export function shareEstimate(value: number | null, marks: Float64Array, basis: Basis): Estimate {
  return estimate(value, cellMeans(marks, basis), basis, (share, error, t) => {
    const worth = Math.min(marks.length, error > 0 ? (share * (1 - share)) / error ** 2 : marks.length);
    const pull = t ** 2 / worth;
    const reach = Math.sqrt(pull * share * (1 - share) + pull ** 2 / 4);
    return [(share + pull / 2 - reach) / (1 + pull), (share + pull / 2 + reach) / (1 + pull)];
  });
}

function estimate(value: number | null, cells: Float64Array, basis: Basis, limits: Limits): Estimate {
  const shortage = shortageOf(basis);
  if (value === null || shortage !== null) return { value, noise: shortage ?? { samplesNeeded: FEWEST_SAMPLES } };
  const error = steadyError(cells, basis);
  return {
    value,
    noise: { freedom: error.freedom, samples: basis.samples, limits: (t) => limits(value, error.size, t) },
  };
}

function shortageOf({ samples, turns }: Basis): Shortage | null {
  if (samples >= FEWEST_SAMPLES && turns >= FEWEST_TURNS) return null;
  // One turn more, since the first and the last are not full.
  return { samplesNeeded: Math.max(FEWEST_SAMPLES, (samples * (FEWEST_TURNS + 1)) / turns) };
}

function steadyError(cells: Float64Array, basis: Basis): StandardError {
  const steady = steadyPart(cells, basis);
  return standardError(steady, Math.max(FEWEST_TURNS, (basis.turns * steady.length) / cells.length));
}

function steadyPart(cells: Float64Array, { ramps: [start, end] }: Basis): Float64Array {
  return cells.subarray(Math.round(start * cells.length), Math.round((1 - end) * cells.length));
}

/** Times and rates are positive and skewed, so their limits are even on a logarithmic scale. */
function scaledLimits(value: number, error: number, t: number): [number, number] {
  const factor = value > 0 ? Math.exp((t * error) / value) : 1;
  return [value / factor, value * factor];
}

function cellMeans(values: Float64Array, { samples }: Basis, upTo?: number): Float64Array {
  return blockMeans(values, Math.min(CELLS, samples, values.length), upTo);
}
