import { monotonicMs } from '../../util/clock.js';

/** How many times slower than before a start may be. */
const MARGIN = 4;

/** How long the driver may take to start. One that has started quickly before is given less, so a hang shows soon. */
export class DriverStart {
  limitMs: number;
  private sinceMs: number | null = null;

  constructor(private readonly timeouts: { startMs: number; restartMs: number }) {
    this.limitMs = timeouts.startMs;
  }

  begun(): void {
    this.sinceMs = monotonicMs();
  }

  succeeded(): void {
    if (this.sinceMs !== null) this.allow(Math.max(this.timeouts.restartMs, MARGIN * (monotonicMs() - this.sinceMs)));
    this.sinceMs = null;
  }

  /** It may only have been slow, as when the cards have gone to sleep meanwhile. */
  failed(): void {
    this.allow(2 * this.limitMs);
  }

  private allow(limitMs: number): void {
    this.limitMs = Math.min(limitMs, this.timeouts.startMs);
  }
}
