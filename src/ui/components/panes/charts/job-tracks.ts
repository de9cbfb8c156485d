// Jobs end seldom, so a track of single seconds would be spikes and gaps.
import type { History, Track } from '../../../../engine/protocol/inspect.js';
import { clamp } from '../../../text/numbers.js';

const MIN_WINDOW_S = 10;

/** How many steps a rate is averaged over: twice the longest job, so that each worker ends some in that time. */
export function windowSteps({ latency_ms, step_s }: History): number {
  const longestS = Math.max(0, ...latency_ms.map((each) => each ?? 0)) / 1000;
  return Math.max(2, Math.ceil(Math.max(MIN_WINDOW_S, 2 * longestS) / step_s));
}

/** Each value as the mean of the last `steps` known ones. A pause stays a gap, and does not count. */
export function averaged({ span_s, step_s }: History, track: Track, steps: number): Track {
  const sums = [0];
  return track.map((value, step) => {
    if (value === null) return null;
    // The last step is cut short.
    const weight = clamp(span_s / step_s - step, 1 / step_s, 1);
    const sum = (sums.at(-1) ?? 0) + weight * value;
    const count = Math.min(steps, sums.length);
    const before = sums.at(-count) ?? 0;
    sums.push(sum);
    return (sum - before) / (count - 1 + weight);
  });
}

/** Each value holds until the next. */
export function forwardFill(track: Track): Track {
  let last: number | null = null;
  return track.map((value) => (last = value ?? last));
}
