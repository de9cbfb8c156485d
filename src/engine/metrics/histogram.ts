const SHORTEST_MS = 1e-6;
/** Each bucket is this much wider than the one before, so its middle is within 0.1% of all that it holds. */
const LOG_GROWTH = Math.log(1.0019);
/** The buckets reach up to a year. */
const BUCKETS = 20_000;

/** Percentiles of any number of durations in bounded memory, good to 0.1%. */
export class Histogram {
  private readonly counts = new Uint32Array(BUCKETS);
  private count = 0;
  private leastMs = Number.POSITIVE_INFINITY;
  private mostMs = 0;

  add(valueMs: number): void {
    const bucket = bucketOf(valueMs);
    this.counts[bucket] = (this.counts[bucket] ?? 0) + 1;
    this.count++;
    this.leastMs = Math.min(this.leastMs, valueMs);
    this.mostMs = Math.max(this.mostMs, valueMs);
  }

  percentile(percent: number): number | null {
    return interpolate(this.count, percent, (rank) => {
      if (rank === this.count - 1) return this.mostMs;
      let bucket = bucketOf(this.leastMs);
      for (let below = this.counts[bucket] ?? 0; below <= rank && bucket < BUCKETS; below += this.counts[bucket] ?? 0)
        bucket++;
      const middleMs = rank === 0 || bucket === 0 ? 0 : SHORTEST_MS * Math.exp((bucket - 0.5) * LOG_GROWTH);
      return Math.min(Math.max(middleMs, this.leastMs), this.mostMs);
    });
  }
}

/** Chunks that are read together have gaps of 0, which get a bucket of their own. */
function bucketOf(valueMs: number): number {
  return valueMs < SHORTEST_MS
    ? 0
    : Math.min(BUCKETS - 1, 1 + Math.floor(Math.log(valueMs / SHORTEST_MS) / LOG_GROWTH));
}

/** A percentile of `count` sorted values, interpolated linearly between ranks, as NumPy does by default. */
function interpolate(count: number, percent: number, valueAt: (rank: number) => number): number | null {
  if (count === 0) return null;
  const position = ((count - 1) * percent) / 100;
  const rank = Math.floor(position);
  const below = valueAt(rank);
  return position === rank ? below : below + (valueAt(rank + 1) - below) * (position - rank);
}

export function percentileOf(sorted: ArrayLike<number>, percent: number): number | null {
  return interpolate(sorted.length, percent, (rank) => sorted[rank] ?? 0);
}
