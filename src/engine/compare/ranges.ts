import type { Distribution } from '../protocol/report.js';

/* What the single values of a timing show, for runs too short for their blocks to show it. */

/** Standard deviations of single samples, since a short run may be worth no more than one sample. */
const CLEAR_DEVIATIONS = 2;
const FEWEST_TO_DEVIATE = 3;

/** False only if every value of one run is above every value of the other. */
export function rangesOverlap(a: Distribution | undefined, b: Distribution | undefined): boolean {
  if (!a?.min || !a.max || !b?.min || !b.max) return true;
  return a.min <= b.max && b.min <= a.max;
}

/** The least and the greatest change from a value of A to a value of B, if the two runs lie far apart. */
export function rangeInterval(a: Distribution | undefined, b: Distribution | undefined): [number, number] | null {
  if (!a?.min || !a.max || !b?.min || !b.max || rangesOverlap(a, b)) return null;
  return farBeyond(a, b, 0) || farBeyond(b, a, 0) ? [b.min / a.max - 1, b.max / a.min - 1] : null;
}

/** Whether B's mean is above A's by `limit`, and then by more than single samples differ, on a logarithmic scale. */
export function farBeyond(a: Distribution, b: Distribution, limit: number): boolean {
  if (!a.mean || !b.mean || Math.min(a.count, b.count) < FEWEST_TO_DEVIATE) return false;
  const deviation = Math.hypot((a.std ?? 0) / a.mean, (b.std ?? 0) / b.mean);
  return Math.log(b.mean / a.mean / (1 + limit)) > CLEAR_DEVIATIONS * deviation;
}
