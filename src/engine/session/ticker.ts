/** The session checks its deadlines this often. */
export const TICK_MS = 50;
const IDLE_TICK_MS = 5000;
/** A session counts as idle only after this long, so that the gaps between short jobs change nothing. */
const IDLE_AFTER_TICKS = 20;

/** Calls the session at intervals. It slows down while the session is idle, because a queue may wait for days. */
export class Ticker {
  private timer: NodeJS.Timeout;
  private idleTicks = 0;

  constructor(
    private readonly isIdle: () => boolean,
    private readonly onTick: () => void,
    private readonly onIdleChange: (idle: boolean) => void,
  ) {
    this.timer = setInterval(() => this.tick(), TICK_MS);
  }

  /** The session calls this after every change, so that its ticks are fast again as soon as it has work. */
  wakeIfBusy(): void {
    if (this.idleTicks === 0 || this.isIdle()) return;
    if (this.idleTicks >= IDLE_AFTER_TICKS) this.setIdle(false);
    this.idleTicks = 0;
  }

  stop(): void {
    clearInterval(this.timer);
    this.idleTicks = 0;
  }

  private tick(): void {
    if (this.isIdle() && ++this.idleTicks === IDLE_AFTER_TICKS) this.setIdle(true);
    this.onTick();
  }

  private setIdle(idle: boolean): void {
    clearInterval(this.timer);
    this.timer = setInterval(() => this.tick(), idle ? IDLE_TICK_MS : TICK_MS);
    this.onIdleChange(idle);
  }
}
