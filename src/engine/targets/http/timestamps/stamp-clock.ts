/** Two readings of the clocks that differ by more than this mean a step, or that the thread was held up between them. */
const STEP_MS = 0.05;
const CLOSE_READING_MS = 0.005;
const MAX_READINGS = 20;

/**
 * Moves the kernel's stamps from the real-time clock to the session's. Both run at the same rate, so the offset between
 * them changes only when the real-time clock steps, as when NTP or a user sets it.
 */
export class StampClock {
  private offsetMs: number;
  private steppedMs = Number.NEGATIVE_INFINITY;

  constructor(
    private readonly realTimeMs: () => number,
    private readonly sessionMs: () => number,
  ) {
    this.offsetMs = this.measureOffset();
  }

  /**
   * Converts the stamp of bytes that arrived between `sinceMs` and `readMs`, which is now. Returns `null` if the clock
   * may have stepped in that time, since the stamp could then be from either side of the step.
   */
  convert(stampMs: number, sinceMs: number, readMs: number): number | null {
    if (Math.abs(this.realTimeMs() - readMs - this.offsetMs) > STEP_MS) this.checkForStep();
    return sinceMs < this.steppedMs ? null : Math.min(stampMs - this.offsetMs, readMs);
  }

  private checkForStep(): void {
    const offsetMs = this.measureOffset();
    if (Math.abs(offsetMs - this.offsetMs) < STEP_MS / 2) return;
    this.offsetMs = offsetMs;
    this.steppedMs = this.sessionMs();
  }

  /** Reads the real-time clock between two readings of the session's, until those are close together. */
  private measureOffset(): number {
    let best = { spanMs: Number.POSITIVE_INFINITY, offsetMs: 0 };
    for (let left = MAX_READINGS; left > 0 && best.spanMs > CLOSE_READING_MS; left--) {
      const beforeMs = this.sessionMs();
      const realMs = this.realTimeMs();
      const spanMs = this.sessionMs() - beforeMs;
      if (spanMs < best.spanMs) best = { spanMs, offsetMs: realMs - beforeMs - spanMs / 2 };
    }
    return best.offsetMs;
  }
}
