import type { Range } from './range.js';

const RECENT_KEPT = 256;
/** A sample may run this much longer than any before it until its end counts as unknown. */
const OVERRUN = 1.1;
/** Durations are even if their standard deviation is below this share of their mean. */
const EVEN_SPREAD = 0.15;
/** The ends of a range are these quantiles. */
const QUANTILES = [0.25, 0.75] as const;

/** How long the latest samples took, in bounded memory. */
export class Durations {
  completed = 0;
  private readonly recentMs = new Float64Array(RECENT_KEPT);
  private readonly failures = { count: 0, totalMs: 0 };

  add(durationMs: number, failed: boolean): void {
    if (failed) {
      this.failures.count++;
      this.failures.totalMs += durationMs;
    } else this.recentMs[this.completed++ % RECENT_KEPT] = durationMs;
  }

  /** Returns `null` until two samples have completed, since one says nothing about their spread. */
  summarize(): DurationSummary | null {
    if (this.completed < 2) return null;
    const sortedMs = this.recentMs.slice(0, this.completed).sort();
    const meanMs = sortedMs.reduce((sum, each) => sum + each) / sortedMs.length;
    const stdMs = Math.sqrt(sortedMs.reduce((sum, each) => sum + (each - meanMs) ** 2, 0) / (sortedMs.length - 1));
    const errorMs = stdMs / Math.sqrt(sortedMs.length);
    const { count, totalMs } = this.failures;
    // A single failure says nothing about the next sample. Several may or may not go on.
    const mixedMs = count < 2 ? meanMs : (meanMs * this.completed + totalMs) / (this.completed + count);
    return {
      completed: this.completed,
      sortedMs,
      meanMs: [Math.min(meanMs, mixedMs) - errorMs, Math.max(meanMs, mixedMs) + errorMs],
      even: stdMs <= EVEN_SPREAD * meanMs,
    };
  }
}

export interface DurationSummary {
  completed: number;
  sortedMs: Float64Array;
  /** The mean duration of the samples to come. */
  meanMs: Range;
  even: boolean;
}

export function longestMs({ sortedMs }: DurationSummary): number {
  return sortedMs.at(-1) ?? 0;
}

/** Returns the time until the last of `count` samples of this age ends, or `null` if none has ever run so long. */
export function remainingMs(durations: DurationSummary, ageMs: number, count = 1): Range | null {
  const longerMs = durations.sortedMs.filter((each) => each >= ageMs);
  if (longerMs.length === 0) return ageMs <= OVERRUN * longestMs(durations) ? [0, 0] : null;
  const at = (share: number): number =>
    (longerMs[Math.floor(share ** (1 / Math.max(1, count)) * longerMs.length)] ?? ageMs) - ageMs;
  return [at(QUANTILES[0]), at(QUANTILES[1])];
}
