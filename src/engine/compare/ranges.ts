import type { Distribution } from '../protocol/report.js';

/* These tests use a timing's single values, for runs that are too short for batch means. */

/** A gap must be this many standard deviations, since a short run may be worth only one sample. */
const CLEAR_DEVIATIONS = 2;
const MIN_SAMPLES_FOR_STD = 3;

export function rangesOverlap(a: Distribution | undefined, b: Distribution | undefined): boolean {
  if (!a?.min || !a.max || !b?.min || !b.max) return true;
  return a.min <= b.max && b.min <= a.max;
}

/** Returns the smallest and largest change from a value of A to one of B, if the runs lie far apart. */
export function rangeInterval(a: Distribution | undefined, b: Distribution | undefined): [number, number] | null {
  if (!a?.min || !a.max || !b?.min || !b.max || rangesOverlap(a, b)) return null;
  return farBeyond(a, b, 0) || farBeyond(b, a, 0) ? [b.min / a.max - 1, b.max / a.min - 1] : null;
}

/** Says whether B's mean exceeds A's by `limit` plus the spread of single samples, on a logarithmic scale. */
export function farBeyond(a: Distribution, b: Distribution, limit: number): boolean {
  if (!a.mean || !b.mean || Math.min(a.count, b.count) < MIN_SAMPLES_FOR_STD) return false;
  const deviation = Math.hypot((a.std ?? 0) / a.mean, (b.std ?? 0) / b.mean);
  return Math.log(b.mean / a.mean / (1 + limit)) > CLEAR_DEVIATIONS * deviation;
}
