import { seededRandom } from '../util/random.js';

/** Keeps values in order. Beyond `maxLength` it keeps a seeded random share, which can only widen an interval. */
export class TimeSeries {
  private kept = new Float64Array(256);
  private count = 0;
  private share = 1;
  private readonly random = seededRandom(0, 'trace');

  constructor(private readonly maxLength: number = 2 ** 20) {}

  get values(): Float64Array {
    return this.kept.subarray(0, this.count);
  }

  add(value: number | null): void {
    if (value === null) return;
    if (this.count === this.kept.length) this.makeRoom();
    if (this.share === 1 || this.random() < this.share) this.kept[this.count++] = value;
  }

  private makeRoom(): void {
    const { kept } = this;
    if (kept.length < this.maxLength) {
      this.kept = new Float64Array(2 * kept.length);
      this.kept.set(kept);
      return;
    }
    this.share /= 2;
    this.count = 0;
    for (const value of kept) if (this.random() < 0.5) kept[this.count++] = value;
  }
}
