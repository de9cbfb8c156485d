import { tenths } from '../../util/nullable-math.js';
import type { GpuDevice } from './source.js';

/** Totals one GPU's energy since the sampler opened, from the driver's counter or else from its power. */
export class EnergyMeter {
  private totalJ: number | null = null;
  private reportedJ = 0;
  private gap = false;
  private counted: { counterJ: number; totalJ: number; gap: boolean } | null = null;
  private justCounted = false;
  private drawn: { powerW: number; atMs: number } | null = null;

  add({ powerW, energyCounterJ }: Pick<GpuDevice, 'powerW' | 'energyCounterJ'>, atMs: number): void {
    const { drawn, counted } = this;
    if (powerW !== null && drawn !== null)
      this.totalJ = (this.totalJ ?? 0) + ((drawn.powerW + powerW) / 2) * ((atMs - drawn.atMs) / 1000);
    else if (this.totalJ !== null) this.gap = true;
    else if (powerW !== null) this.totalJ = 0;
    this.drawn = powerW === null ? null : { powerW, atMs };
    this.justCounted = energyCounterJ !== null;
    if (energyCounterJ === null) return;
    // The counter replaces the estimate made since its last value, unless a reloaded driver has started it again.
    const continues = counted !== null && energyCounterJ >= counted.counterJ;
    this.totalJ = continues ? counted.totalJ + energyCounterJ - counted.counterJ : (this.totalJ ?? 0);
    if (continues) this.gap = counted.gap;
    this.counted = { counterJ: energyCounterJ, totalJ: this.totalJ, gap: this.gap };
  }

  /** The power during a gap is unknown, so only a counter can bridge it. */
  interrupt(): void {
    this.drawn = null;
  }

  /**
   * After a gap that the counter has not bridged, this returns `null` up to and including the first `readable` reading.
   * Consumers then know not to subtract across the gap.
   */
  endReading(readable: boolean): number | null {
    if (this.totalJ === null) return null;
    if (!this.gap) {
      this.reportedJ = Math.max(this.reportedJ, tenths(this.totalJ));
      return this.reportedJ;
    }
    if (readable) {
      this.gap = false;
      // An older count would put the gap's energy into a later reading.
      this.counted = this.counted && this.justCounted ? { ...this.counted, gap: false } : null;
    }
    return null;
  }
}
