import { monotonicMs } from '../../util/clock.js';

/** How long the sampler waits for each thing. */
export const TIMEOUTS = {
  /** For the first listing: until the driver has started, and in all, since some cards may hang. */
  inventoryMs: 6000,
  listingMs: 30_000,
  // Without persistence mode, a healthy driver takes seconds for each card that it wakes.
  startMs: 60_000,
  /** The least for a driver that has started before. */
  restartMs: 5000,
  wakeMs: 10_000,
  hangMs: 3000,
  probeMs: 1500,
  firstBackoffMs: 500,
  maxBackoffMs: 30_000,
  firstRetryMs: 2000,
  maxRetryMs: 600_000,
};

/** How many times slower than before a start may be. */
const MARGIN = 4;

/** How long the driver may take to start. One that has started quickly before is given less, so a hang shows soon. */
export class DriverStartTimeout {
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
