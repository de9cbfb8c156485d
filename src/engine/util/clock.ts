/** The offset from the system's monotonic clock to the session's. */
let offsetMs = performance.timeOrigin + performance.now() - monotonicMs();

/**
 * The session's clock: milliseconds since 1970 as of the process's start, advancing monotonically from there.
 * Setting the system's time does not move it.
 */
export function nowMs(): number {
  return offsetMs + monotonicMs();
}

/** Another thread passes this to `adoptClock`. */
export function clockOffsetMs(): number {
  return offsetMs;
}

/** Puts this thread on exactly the clock of another. */
export function adoptClock(theirOffsetMs: number): void {
  offsetMs = theirOffsetMs;
}

/** The system's monotonic clock, on which all processes of a host agree. Child processes stamp with this. */
export function monotonicMs(): number {
  const time = process.hrtime();
  return time[0] * 1e3 + time[1] / 1e6;
}

/** Puts a `monotonicMs` stamp on the session's clock. */
export function fromMonotonic(stampMs: number): number {
  return offsetMs + stampMs;
}

/** Counts time only while it runs. Deadlines read one of these, so that a pause never uses them up. */
export class Stopwatch {
  private totalMs = 0;
  private sinceMs: number | null = null;

  /** `stalledMs` gives the total of any further time that does not count, up to a moment. */
  constructor(private readonly stalledMs: (atMs: number) => number = () => 0) {}

  get running(): boolean {
    return this.sinceMs !== null;
  }

  set(running: boolean, atMs: number = nowMs()): void {
    if (running === this.running) return;
    this.totalMs = this.read(atMs);
    this.sinceMs = running ? atMs - this.stalledMs(atMs) : null;
  }

  read(atMs: number = nowMs()): number {
    return this.totalMs + (this.sinceMs === null ? 0 : atMs - this.stalledMs(atMs) - this.sinceMs);
  }
}
