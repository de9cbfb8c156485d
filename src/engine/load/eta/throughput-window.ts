/** Each mark is this many times as far from the start as the one before, so their number stays small. */
const MARK_SPACING = 1.05;

interface Mark {
  atMs: number;
  ended: number;
  backlog: number;
}

/** The latter half of the time so far, which leaves out the time in which the pipeline filled. */
export interface FlowWindow {
  durationMs: number;
  ended: number;
  /** The samples that were due or in flight, at the window's start and at its end. */
  backlog: [number, number];
  /** How long the first sample took to end. */
  firstEndMs: number;
  /** The time since a sample last ended. */
  quietMs: number;
}

/** Counts the samples that end under one load, to give the recent throughput and the growth of the backlog. */
export class ThroughputWindow {
  private readonly marks: Mark[] = [];
  private ended = 0;
  private firstEndMs: number | null = null;
  private lastEndMs = 0;

  constructor(private readonly startMs: number) {}

  add(atMs: number): void {
    this.ended++;
    this.lastEndMs = atMs;
    this.firstEndMs ??= atMs - this.startMs;
  }

  /** Call this many times a second. */
  mark(atMs: number, backlog: number): void {
    const { marks, startMs, ended } = this;
    const last = marks.at(-1);
    if (ended === 0 || (last && atMs - startMs <= MARK_SPACING * (last.atMs - startMs))) return;
    marks.push({ atMs, ended, backlog });
    while ((marks[1]?.atMs ?? atMs) < (startMs + atMs) / 2) marks.shift();
  }

  /** Returns `null` until the window has seen a sample end. */
  window(atMs: number, backlog: number): FlowWindow | null {
    const [from] = this.marks;
    if (from === undefined || this.firstEndMs === null || from.ended === this.ended) return null;
    return {
      durationMs: atMs - from.atMs,
      ended: this.ended - from.ended,
      backlog: [from.backlog, backlog],
      firstEndMs: this.firstEndMs,
      quietMs: atMs - this.lastEndMs,
    };
  }
}
