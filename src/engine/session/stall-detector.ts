import { nowMs } from '../util/clock.js';

/** The session reads its clocks at least every 50 ms, so a gap this long means that the engine was not running. */
const STALL_MS = 500;

/**
 * Notices when the engine was frozen, swapped out or blocked. Every reading of a session's clock passes through here,
 * so a stall is known before the first reply or deadline after it is handled.
 */
export class StallDetector {
  private seenMs = nowMs();
  private totalMs = 0;

  constructor(private readonly onStall: (fromMs: number, toMs: number) => void) {}

  /** Returns the total time of all stalls up to `atMs`. */
  readonly check = (atMs: number = nowMs()): number => {
    const fromMs = this.seenMs;
    this.seenMs = Math.max(fromMs, atMs);
    if (atMs - fromMs >= STALL_MS) {
      this.totalMs += atMs - fromMs;
      this.onStall(fromMs, atMs);
    }
    return this.totalMs;
  };
}
