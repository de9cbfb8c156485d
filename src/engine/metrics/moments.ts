/** The running mean and spread of some values, by Welford's method. */
export class Moments {
  count = 0;
  mean = 0;
  private squares = 0;

  /** The population's standard deviation. */
  get std(): number {
    return Math.sqrt(this.squares / this.count);
  }

  get standardError(): number {
    return this.std / Math.sqrt(this.count - 1);
  }

  add(value: number): void {
    this.count++;
    const deviation = value - this.mean;
    this.mean += deviation / this.count;
    this.squares += deviation * (value - this.mean);
  }
}
