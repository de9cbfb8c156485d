import type { DriverPart } from './messages.js';

/** Each retry of a card that still hangs costs all cards some seconds, so retries thin out quickly. */
const GROWTH = 4;

/** The parts that have hung or crashed the child. Each is left alone for a while, so that the others can be read. */
export class GpuQuarantine {
  private readonly parts = new Set<DriverPart>();
  private readonly due = new Set<DriverPart>();
  private readonly failureCounts = new Map<DriverPart, number>();

  constructor(private readonly timeouts: { firstRetryMs: number; maxRetryMs: number; maxBackoffMs: number }) {}

  get quarantined(): DriverPart[] {
    return [...this.parts];
  }

  /** The wait starts once `victim` has gone, so that a part never holds more than one process in the kernel. */
  add(part: DriverPart, stuckProcess?: Promise<void>): void {
    const { firstRetryMs, maxRetryMs, maxBackoffMs } = this.timeouts;
    const failures = this.failureCounts.get(part) ?? 0;
    this.failureCounts.set(part, failures + 1);
    this.parts.add(part);
    const waitMs = Math.min(firstRetryMs * GROWTH ** failures, part === 'driver' ? maxBackoffMs : maxRetryMs);
    void Promise.resolve(stuckProcess).then(() => setTimeout(() => this.due.add(part), waitMs).unref());
  }

  /**
   * A part whose wait is over, to be asked after each subsample. So the healthy cards are read between two retries,
   * however many others hang.
   */
  release(driverIsOpen: boolean): DriverPart | null {
    const part = [...this.due].find((each) => driverIsOpen || each === 'driver');
    if (part === undefined) return null;
    this.due.delete(part);
    this.parts.delete(part);
    return part;
  }
}
