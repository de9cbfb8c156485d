import type { Load, Ramp } from '../protocol/load.js';
import { roundToDigits } from '../util/format.js';
import { Arrivals } from './arrivals.js';

/** A ramp has a stage for each ten seconds, within these limits. */
const STAGES = { eachMs: 10_000, least: 10, most: 50 };

/** Returns the level of each stage. A rate rises within a stage too, so its level is the stage's mean. */
export function rampLevels({ knob, from, to, duration_ms }: Ramp): number[] {
  const usual = Math.min(STAGES.most, Math.max(STAGES.least, Math.floor(duration_ms / STAGES.eachMs)));
  const count = knob === 'rate' ? usual : Math.min(usual, to - from + 1);
  return Array.from({ length: count }, (_, stage) =>
    knob === 'rate'
      ? roundToDigits(from + ((to - from) * (stage + 0.5)) / count, 3)
      : Math.round(from + ((to - from) * stage) / (count - 1)),
  );
}

/** Yields the arrival times of a rate that rises in a straight line. Each stage gets the number that its mean rate gives. */
export function* rampTimes(ramp: Ramp, load: Extract<Load, { mode: 'rate' }>, seed: number): Generator<number> {
  const { from, to } = ramp;
  const seconds = ramp.duration_ms / 1000;
  const slope = (to - from) / seconds;
  const arrivalsBy = (atS: number): number => Math.round(from * atS + (slope * atS ** 2) / 2);
  const timeOf = (arrivals: number): number => (1000 * (Math.sqrt(from ** 2 + 2 * slope * arrivals) - from)) / slope;
  const stages = rampLevels(ramp).length;
  for (let stage = 0; stage < stages; stage++) {
    const before = arrivalsBy((seconds * stage) / stages);
    const count = arrivalsBy((seconds * (stage + 1)) / stages) - before;
    // At 1,000 a second, an arrival's time in milliseconds is its place among the stage's arrivals.
    const even = new Arrivals({ ...load, rate: 1000, fitted: count }, seed, stage);
    for (; even.taken < count; even.take()) yield timeOf(before + (even.nextMs ?? 0));
  }
}
