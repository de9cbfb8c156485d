import type { SessionHandle } from '../../engine/protocol/control.js';
import type { Snapshot } from '../../engine/protocol/snapshot.js';
import { messageOf } from '../../engine/util/errors.js';
import type { View } from '../state/view.js';

const NO_ANSWER_MS = 3000;

/** The latest snapshot, asked for one at a time so that a frozen engine collects no backlog. */
export class SnapshotFeed {
  latest: Snapshot | null = null;
  private asking = false;
  private askAgain = false;
  /** When the first request that has had no answer was made. */
  private waitingSinceMs: number | null = null;
  private readonly waiters: (() => void)[] = [];
  private cause: string | null = null;

  constructor(
    private readonly session: SessionHandle,
    private readonly onSnapshot: (snapshot: Snapshot) => void,
  ) {}

  get unresponsive(): View['unresponsive'] {
    const waitedMs = this.waitingSinceMs === null ? 0 : performance.now() - this.waitingSinceMs;
    return waitedMs < NO_ANSWER_MS ? null : { seconds: Math.floor(waitedMs / 1000), cause: this.cause };
  }

  poll(): void {
    if (!this.asking) void this.ask();
  }

  /** Like `poll`, but does not settle for an answer that was already on its way. */
  refresh(): void {
    this.askAgain = this.asking;
    this.poll();
  }

  /** Resolves once no request is open or due. */
  next(): Promise<void> {
    this.poll();
    return new Promise((resolve) => this.waiters.push(resolve));
  }

  private async ask(): Promise<void> {
    this.asking = true;
    this.waitingSinceMs ??= performance.now();
    try {
      this.latest = await this.session.snapshot();
      this.waitingSinceMs = null;
      this.cause = null;
      this.onSnapshot(this.latest);
    } catch (error) {
      this.cause = messageOf(error);
    }
    this.asking = false;
    if (this.askAgain) this.refresh();
    else for (const resolve of this.waiters.splice(0)) resolve();
  }
}
