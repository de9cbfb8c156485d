import type { StageFigures } from '../protocol/report.js';
import { roundToDigits } from '../util/format.js';
import { lateShare } from './client-warnings.js';
import type { Evidence } from './evidence.js';
import { LATENCY_RISE, type Point } from './knee.js';
import { STEADY_GROWTH } from './stage-evidence.js';

const KEPT_SHARE = 0.95;
/** Latency that grows by its own mean over this many samples shows a queue without a lighter load to compare. */
const STEEP = { growth: 1, samples: 30 };
const REFUSALS = ['http_429', 'http_503'];

export interface Saturation {
  /** The rate is rounded for reading, but never to below what a stage delivered. */
  perS: number;
  /** The highest `samples_per_s` of any stage. */
  deliveredPerS: number;
  /** The highest rate below saturation, if one was tried. */
  below: Point | undefined;
  beyond: [Point, ...Point[]];
}

/**
 * Finds where throughput stops keeping up with the rate, from what the stages completed. `stages` includes those that
 * are not on the curve, because the user sees their throughput too.
 */
export function saturationOf(curve: Point[], stages: StageFigures[], evidence: Evidence): Saturation | undefined {
  const growthOf = ({ stage }: Point): number => evidence.stage(stage.stage)?.latency.growth ?? 0;
  const quickestMs = Math.min(...curve.map(({ latencyMs }) => latencyMs));
  const queued = (point: Point): boolean =>
    (growthOf(point) > STEADY_GROWTH && point.latencyMs >= LATENCY_RISE * quickestMs) ||
    (growthOf(point) > STEEP.growth && point.stage.samples.completed >= STEEP.samples);
  const strained = curve.filter((point) => queued(point) || refused(point.stage) > 0);
  const behind = strained.filter(({ stage, level }) => {
    const seen = evidence.stage(stage.stage);
    const offered = seen && lateShare(seen) === 0 ? (seen.sentPerS ?? level) : level;
    return completedPerS(stage) < KEPT_SHARE * offered;
  });
  if (behind.length === 0) return undefined;
  const deliveredPerS = Math.max(...stages.map(({ throughput }) => throughput.samples_per_s ?? 0));
  // An overloaded server may complete less than it did at a rate that it kept up with.
  const sustained = (point: Point): number =>
    behind.includes(point) ? completedPerS(point.stage) : Math.min(point.level, completedPerS(point.stage));
  const perS = Math.max(deliveredPerS, ...curve.map(sustained));
  const first = strained.find(({ level }) => level > perS);
  // An overload that a higher rate did not show was temporary.
  if (first === undefined || strained.at(-1) !== curve.at(-1)) return undefined;
  const at = curve.indexOf(first);
  const about = Math.max(deliveredPerS, Math.min(first.level, roundToDigits(perS, 2)));
  const below = curve.slice(0, at).findLast(({ level }) => level <= about);
  return { perS: about, deliveredPerS, below, beyond: [first, ...curve.slice(at + 1)] };
}

export function refused({ errors }: StageFigures): number {
  return errors.reduce((sum, { kind, count }) => sum + (REFUSALS.includes(kind) ? count : 0), 0);
}

/** Leaves out the time before the first sample could end. */
export function completedPerS({ samples, duration_s, latency_ms }: StageFigures): number {
  return (samples.completed - 1) / (duration_s - (latency_ms.min ?? 0) / 1000);
}
