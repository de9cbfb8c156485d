/** The least-squares line through values over time. */
export class Trend {
  private count = 0;
  private meanMs = 0;
  private mean = 0;
  private spread = 0;
  private together = 0;

  /** How much the line rises from the first time to the last, as a share of the mean value. */
  get growth(): number | null {
    if (this.spread <= 0 || this.mean <= 0) return null;
    // Evenly spread times have a variance of a twelfth of their span's square.
    const spanMs = Math.sqrt((12 * this.spread) / this.count);
    return ((this.together / this.spread) * spanMs) / this.mean;
  }

  add(atMs: number, value: number): void {
    this.count++;
    const offMs = atMs - this.meanMs;
    this.meanMs += offMs / this.count;
    this.mean += (value - this.mean) / this.count;
    this.spread += offMs * (atMs - this.meanMs);
    this.together += offMs * (value - this.mean);
  }
}
