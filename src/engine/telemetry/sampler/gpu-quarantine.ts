import type { DriverPart } from './messages.js';

/** Retrying a GPU that still hangs costs all GPUs some seconds, so the backoff grows quickly. */
const GROWTH = 4;

/** Skips the GPUs, or the driver, that hung or crashed the sampler for a while, so that the rest can be read. */
export class GpuQuarantine {
  readonly parts = new Set<DriverPart>();
  private readonly due = new Set<DriverPart>();
  private readonly failureCounts = new Map<DriverPart, number>();

  constructor(private readonly timeouts: { firstRetryMs: number; maxRetryMs: number; maxBackoffMs: number }) {}

  /** The wait starts once `stuckProcess` has gone, so that a GPU never holds two processes in the kernel. */
  add(part: DriverPart, stuckProcess?: Promise<void>): void {
    const { firstRetryMs, maxRetryMs, maxBackoffMs } = this.timeouts;
    const failures = this.failureCounts.get(part) ?? 0;
    this.failureCounts.set(part, failures + 1);
    this.parts.add(part);
    const waitMs = Math.min(firstRetryMs * GROWTH ** failures, part === 'driver' ? maxBackoffMs : maxRetryMs);
    void Promise.resolve(stuckProcess).then(() => setTimeout(() => this.due.add(part), waitMs).unref());
  }

  /** Releases one part per subsample, so healthy GPUs are read between retries however many others hang. */
  release(driverIsOpen: boolean): DriverPart | null {
    const part = [...this.due].find((each) => driverIsOpen || each === 'driver');
    if (part === undefined) return null;
    this.due.delete(part);
    this.parts.delete(part);
    return part;
  }
}
