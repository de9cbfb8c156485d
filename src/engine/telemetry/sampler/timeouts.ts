import { monotonicMs } from '../../util/clock.js';

export const TIMEOUTS = {
  /** The first listing has a limit for the driver's start and a total limit, since some GPUs may hang. */
  inventoryMs: 6000,
  listingMs: 30_000,
  // Without persistence mode, a healthy driver takes seconds to wake each GPU.
  startMs: 60_000,
  /** A driver that has started before gets at least this long. */
  restartMs: 5000,
  wakeMs: 10_000,
  hangMs: 3000,
  probeMs: 1500,
  firstBackoffMs: 500,
  maxBackoffMs: 30_000,
  firstRetryMs: 2000,
  maxRetryMs: 600_000,
};

const MARGIN = 4;

/** Limits the driver's start. A driver that started quickly before gets less time, so a hang shows sooner. */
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

  /** The driver may only have been slow, as when the GPUs have gone to sleep. */
  failed(): void {
    this.allow(2 * this.limitMs);
  }

  private allow(limitMs: number): void {
    this.limitMs = Math.min(limitMs, this.timeouts.startMs);
  }
}
