import type { Distribution } from '../protocol/report.js';
import { Histogram, percentileOf } from './histogram.js';
import { Moments } from './moments.js';

/** How many gaps between chunks are kept before a histogram takes over. */
export const EXACT_GAPS = 2 ** 20;
const FIRST_ROOM = 256;

/** Collects durations. It keeps them all for exact percentiles, or with `exactUpTo`, only until there are that many. */
export class Series {
  private values: Float64Array;
  private histogram: Histogram | null = null;
  private readonly moments = new Moments();

  /** With `expected`, it starts with room for that many. Arrays that it outgrows stay until a full garbage collection. */
  constructor(
    private readonly exactUpTo: number = Number.POSITIVE_INFINITY,
    expected = 0,
  ) {
    this.values = new Float64Array(Math.max(FIRST_ROOM, Math.min(expected, exactUpTo)));
  }

  private get count(): number {
    return this.moments.count;
  }

  add(value: number | null): void {
    if (value === null) return;
    if (this.histogram === null && this.count === this.values.length) this.makeRoom();
    if (this.histogram === null) this.values[this.count] = value;
    else this.histogram.add(value);
    this.moments.add(value);
  }

  summarize(): Distribution {
    const { count, histogram } = this;
    const sorted = this.values.subarray(0, count).sort();
    const at = (percent: number): number | null =>
      histogram ? histogram.percentile(percent) : percentileOf(sorted, percent);
    const moments = count === 0 ? { mean: null, std: null } : { mean: this.moments.mean, std: this.moments.std };
    return {
      count,
      ...moments,
      min: at(0),
      p50: at(50),
      p90: at(90),
      p95: at(95),
      p99: at(99),
      p99_9: at(99.9),
      max: at(100),
    };
  }

  /** Counts `unending` more values, each longer than any other. Returns `null` if the percentile falls among those. */
  percentile(percent: number, unending = 0): number | null {
    const { count, histogram } = this;
    const position = ((count + unending - 1) * percent) / 100;
    if (count === 0 || position > count - 1) return null;
    const own = count === 1 ? 0 : (100 * position) / (count - 1);
    return histogram ? histogram.percentile(own) : percentileOf(this.values.subarray(0, count).sort(), own);
  }

  private makeRoom(): void {
    const { values } = this;
    if (this.count < this.exactUpTo) {
      this.values = new Float64Array(Math.min(2 * this.count, this.exactUpTo));
      this.values.set(values);
      return;
    }
    this.histogram = new Histogram();
    for (let index = 0; index < values.length; index++) this.histogram.add(values[index] ?? 0);
    this.values = new Float64Array(0);
  }
}
