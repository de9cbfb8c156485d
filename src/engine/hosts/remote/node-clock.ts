import { clockOffsetMs, nowMs } from '../../util/clock.js';

/** Clocks drift apart by some milliseconds a minute, so older measurements are forgotten. */
const WINDOW_MS = 15_000;

interface Measurement {
  atMs: number;
  roundTripMs: number;
  /** Adding this to a time of the node gives the session's time. */
  offsetMs: number;
  aheadMs: number;
}

/** Relates a node's clock to the session's, by the recent ping that came back soonest. */
export class NodeClock {
  private recent: Measurement[] = [];
  private best: Measurement = { atMs: 0, roundTripMs: 0, offsetMs: 0, aheadMs: 0 };

  get roundTripMs(): number {
    return this.best.roundTripMs;
  }

  /** How far the node's time of day is ahead of this machine's. No figure depends on it. */
  get aheadMs(): number {
    return this.best.aheadMs;
  }

  /** Takes the answer that has just come to a ping which was sent at `sentMs`. */
  add(sentMs: number, node: { atMs: number; timeOfDayMs: number }, atMs: number = nowMs()): void {
    const roundTripMs = atMs - sentMs;
    const offsetMs = sentMs + roundTripMs / 2 - node.atMs;
    const aheadMs = node.timeOfDayMs - (Date.now() - roundTripMs / 2);
    this.recent = [
      ...this.recent.filter((each) => each.atMs > atMs - WINDOW_MS),
      { atMs, roundTripMs, offsetMs, aheadMs },
    ];
    this.best = this.recent.reduce((best, each) => (each.roundTripMs < best.roundTripMs ? each : best));
  }

  /** Times that are converted in one go get the same offset, so the durations between them stay the node's own. */
  readonly toSession = (nodeMs: number): number => nodeMs + this.best.offsetMs;

  toMonotonic(nodeMs: number): number {
    return this.toSession(nodeMs) - clockOffsetMs();
  }
}
