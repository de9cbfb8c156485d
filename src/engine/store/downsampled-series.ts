import type { Track } from '../protocol/inspect.js';
import { roundToDigits } from '../util/format.js';

const BUCKETS = 1024;

interface Buckets {
  /** Each bucket's highest value, in place of its mean. */
  peak: boolean;
  values: Float64Array;
  weights: Float64Array;
}

/** Named values over time, in bounded memory: whenever the time outgrows the buckets, they become twice as wide. */
export class DownsampledSeries {
  private readonly tracks = new Map<string, Buckets>();
  private bucketS = 1;
  private endS = 0;

  get spanS(): number {
    return this.endS;
  }

  /** Records that a value held from one time to another. */
  add(name: string, fromS: number, toS: number, value: number | null, kept: 'mean' | 'peak' = 'mean'): void {
    this.reach(toS);
    if (value === null) return;
    const buckets = this.tracks.get(name) ?? emptyBuckets(kept === 'peak', BUCKETS);
    this.tracks.set(name, buckets);
    for (let index = Math.max(0, Math.floor(fromS / this.bucketS)); index * this.bucketS < toS; index++) {
      const weight = Math.min(toS, (index + 1) * this.bucketS) - Math.max(fromS, index * this.bucketS);
      addTo(buckets, index, value, weight);
    }
  }

  drop(name: string): void {
    this.tracks.delete(name);
  }

  /** Makes the axis at least this long. */
  reach(atS: number): void {
    this.endS = Math.max(this.endS, atS);
    for (; this.endS >= BUCKETS * this.bucketS; this.bucketS *= 2)
      for (const [name, buckets] of this.tracks) this.tracks.set(name, merged(buckets, 2, BUCKETS));
  }

  /** The time that each value covers, if there may be `points` of them. */
  stepS(points: number): number {
    return this.bucketS * Math.max(1, Math.ceil(this.endS / this.bucketS / Math.max(1, points)));
  }

  read(name: string, points: number): Track {
    const stepS = this.stepS(points);
    const count = Math.ceil(this.endS / stepS);
    const { values, weights } = merged(this.tracks.get(name) ?? emptyBuckets(false, 0), stepS / this.bucketS, count);
    return Array.from(values, (value, index) => (weights[index] ? roundToDigits(value, 5) : null));
  }
}

function emptyBuckets(peak: boolean, count: number): Buckets {
  return { peak, values: new Float64Array(count), weights: new Float64Array(count) };
}

function merged(from: Buckets, factor: number, count: number): Buckets {
  const into = emptyBuckets(from.peak, count);
  for (const [index, weight] of from.weights.entries())
    addTo(into, Math.floor(index / factor), from.values[index] ?? 0, weight);
  return into;
}

function addTo({ peak, values, weights }: Buckets, index: number, value: number, weight: number): void {
  if (weight <= 0) return;
  const before = weights[index] ?? 0;
  const held = before === 0 ? value : (values[index] ?? value);
  values[index] = peak ? Math.max(held, value) : held + ((value - held) * weight) / (before + weight);
  weights[index] = before + weight;
}
