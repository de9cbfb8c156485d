/** A run is summed into this many cells, which are then joined into blocks. */
export const CELLS = 480;
/** This few blocks give an interval that is wide enough even for swings as long as the run. */
const MIN_BLOCKS = 4;
/** More blocks would narrow an interval little, and would miss a slow, faint correlation. */
const MAX_BLOCKS = 20;
/** A block is at least this many correlation times long. */
const BLOCK_TIMES = 2;
const MAX_HIDDEN_SHARE = 0.75;

export interface StandardError {
  size: number;
  freedom: number;
}

/**
 * Estimates the standard error of a time series' mean by batch means. `turns`, the number of times that the samples in
 * flight were replaced, caps the number of blocks.
 */
export function standardError(cells: Float64Array, turns: number): StandardError {
  const mean = cells.reduce((sum, cell) => sum + cell, 0) / cells.length;
  const deviations = cells.map((cell) => cell - mean);
  const time = correlationTime(deviations);
  const fitting = Math.max(MIN_BLOCKS, cells.length / (BLOCK_TIMES * time));
  const blocks = Math.floor(Math.min(MAX_BLOCKS, turns, fitting));
  const means = blockMeans(deviations, blocks);
  const variance = productAt(means, 0) / (blocks - 1) / blocks;
  // Neighbouring blocks still share their edges. If correlation fades exponentially, that hides this share of the variance.
  const hidden = Math.min(MAX_HIDDEN_SHARE, (time - 1 / time) / (2 * (cells.length / blocks)));
  return { size: Math.sqrt(variance / (1 - hidden)), freedom: blocks - 1 };
}

/** Says whether each quarter is above the one before, and the last is over twice the first. */
export function onlyGrows(cells: Float64Array): boolean {
  const [first = 0, second = 0, third = 0, last = 0] = blockMeans(cells, 4);
  return first < second && second < third && third < last && last > 2 * first;
}

/** Returns the mean of each of `count` blocks or, with `upTo`, the share of each block that is at most `upTo`. */
export function blockMeans(values: Float64Array, count: number, upTo?: number): Float64Array {
  const means = new Float64Array(count);
  for (let block = 0, from = 0; block < count; block++) {
    const to = Math.floor(((block + 1) * values.length) / count);
    let sum = 0;
    for (let at = from; at < to; at++)
      sum += upTo === undefined ? (values[at] ?? 0) : Number((values[at] ?? 0) <= upTo);
    means[block] = sum / (to - from);
    from = to;
  }
  return means;
}

/** Estimates how many cells are worth one independent cell, by Geyer's initial positive sequence. */
function correlationTime(deviations: Float64Array): number {
  const squares = productAt(deviations, 0);
  let time = -1;
  for (let lag = 0; lag < deviations.length; lag += 2) {
    const pair = (productAt(deviations, lag) + productAt(deviations, lag + 1)) / squares;
    if (!(pair > 0)) break;
    time += 2 * pair;
  }
  return Math.max(1, time);
}

function productAt(values: Float64Array, lag: number): number {
  let sum = 0;
  for (let at = lag; at < values.length; at++) sum += (values[at] ?? 0) * (values[at - lag] ?? 0);
  return sum;
}
