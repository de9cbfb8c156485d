import type { ClockState, EventSink } from '../protocol/events.js';
import { nowMs, Stopwatch } from '../util/clock.js';
import type { Worker } from '../workers/worker.js';

/** The session reads its clocks every 50 ms, so a gap this long means that the engine was not running. */
export const STALL_MS = 500;

/** Keeps the measured time, which becomes `duration_s`, and records each reason for which it stands still. */
export class SessionClock {
  readonly measured: Stopwatch;
  /** Returns the stalled time that does not count for the load. Jobs go on during a stall, so for them it is none. */
  readonly loadStalledMs: (atMs: number) => number;
  private state: ClockState = 'held';
  private seenMs = nowMs();
  private totalStalledMs = 0;
  private suspended = '';
  private issuingEnded = false;
  private gapsExpected = false;

  /** With `onStall`, a stall counts as a pause that is noticed only once it is over. */
  constructor(
    private readonly events: EventSink,
    private readonly onStall: (() => void) | null,
  ) {
    this.loadStalledMs = onStall === null ? () => 0 : this.stalledMs;
    this.measured = new Stopwatch(this.loadStalledMs);
  }

  /**
   * Returns the total time for which the engine has been frozen, swapped out or blocked. Every clock of the session calls
   * this, so a stall is known before the first reply or deadline after it is handled.
   */
  readonly stalledMs = (atMs: number = nowMs()): number => {
    const fromMs = this.seenMs;
    this.seenMs = Math.max(fromMs, atMs);
    if (atMs - fromMs >= STALL_MS && !this.gapsExpected) {
      this.totalStalledMs += atMs - fromMs;
      if (this.state === 'counting') this.recordStall(fromMs, atMs);
    }
    return this.totalStalledMs;
  };

  /** An idle session reads its clocks seldom, and that is no stall. */
  expectGaps(expected: boolean): void {
    this.stalledMs();
    this.gapsExpected = expected;
  }

  set(state: ClockState): void {
    if (state === this.state) return;
    this.state = state;
    this.measured.set(state === 'counting');
    this.events.event({ type: 'clock', state });
  }

  /** Records any change in which workers are paused or held. */
  noteSuspended(workers: readonly Worker[]): void {
    const present = workers.filter(({ desiredUp }) => desiredUp);
    const ids = present.filter(({ suspended }) => suspended).map(({ id }) => id);
    const all = ids.length > 0 && ids.length === present.length;
    const suspended = all ? 'all' : ids.join();
    if (suspended !== this.suspended) this.events.event({ type: 'set-aside', workers: ids, all });
    this.suspended = suspended;
  }

  noteIssuingEnded(): void {
    if (!this.issuingEnded) this.events.event({ type: 'issuing-ended' });
    this.issuingEnded = true;
  }

  private recordStall(fromMs: number, toMs: number): void {
    if (this.onStall !== null) {
      this.events.event({ type: 'clock', state: 'paused' }, fromMs);
      this.events.event({ type: 'clock', state: 'counting' }, toMs);
      this.onStall();
    }
    this.events.event({ type: 'stalled', duration_ms: toMs - fromMs }, toMs);
  }
}
