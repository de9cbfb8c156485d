/** The mean and the peak of a reading that is sometimes unknown. */
export class Gauge {
  peak: number | null = null;
  private sum = 0;
  private weight = 0;

  get mean(): number | null {
    return this.weight > 0 ? this.sum / this.weight : null;
  }

  /** With a weight of 0, the value counts only for the peak. */
  add(value: number | null, weight = 1): void {
    if (value === null) return;
    this.peak = Math.max(this.peak ?? value, value);
    this.sum += value * weight;
    this.weight += weight;
  }
}
