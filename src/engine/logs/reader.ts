import { comparePlaces, type Place, type Row } from './page.js';
import type { LogSource } from './source.js';
import { LogWindow, type TextTest } from './window.js';

const FAR = Number.MAX_SAFE_INTEGER;
export const LOG_START: Place = { timeMs: -FAR, worker: -1, position: 0 };
export const LOG_END: Place = { timeMs: FAR, worker: FAR, position: 0 };

const SPARE_ROWS = 2000;
const MAX_CATCH_UP_BYTES = 64 * 1024 * 1024;

interface Wanted {
  around: Place;
  before: number;
  after: number;
}

export interface Excerpt {
  rows: Row[];
  atStart: boolean;
  atEnd: boolean;
}

/** Reads the rows around a place in one or more workers' logs, in time order and in small steps. */
export class LogReader {
  private windows: LogWindow[] = [];
  private wanted: Wanted = { around: LOG_END, before: 0, after: 0 };
  /** A window that grows beyond this many rows is started again. */
  private readonly maxRows = new WeakMap<LogWindow, number>();

  constructor(
    private readonly sources: LogSource[],
    private readonly filter: TextTest | null,
  ) {}

  get shareRead(): number {
    const total = this.windows.reduce((sum, { end }) => sum + end, 0);
    return total === 0 ? 1 : this.windows.reduce((sum, { from, to }) => sum + to - from, 0) / total;
  }

  /** Sets the rows that `step` reads towards, and picks up new output. */
  async aim(wanted: Wanted): Promise<void> {
    const moved = wanted.around !== this.wanted.around;
    this.wanted = wanted;
    const { around } = wanted;
    this.windows = await Promise.all(
      this.sources.map(async (source, worker) => {
        const window = this.windows[worker];
        if (window && this.isReusable(window, moved)) return Object.assign(window, { end: source.size });
        let position = around === LOG_END ? source.size : around.position;
        if (around !== LOG_END && around !== LOG_START && around.worker !== worker)
          position = await source.positionAt(around.timeMs);
        const fresh = new LogWindow(source, worker, position, this.filter);
        if (fresh.from > 0) await fresh.growBack();
        return fresh;
      }),
    );
  }

  /** Reads one block. Returns false if nothing more is needed. */
  async step(): Promise<boolean> {
    const { around, before, after } = this.wanted;
    const { top, bottom, rows } = this.settled();
    const count = (side: number): number => rows.filter((row) => side * comparePlaces(row, around) > 0).length;
    if (bottom && (comparePlaces(bottomOf(bottom), around) <= 0 || count(1) < after)) await bottom.growForward();
    else if (top && (comparePlaces(topOf(top), around) >= 0 || count(-1) < before)) await top.growBack();
    else {
      for (const window of this.windows)
        if (!this.maxRows.has(window)) this.maxRows.set(window, 2 * window.rows.length + SPARE_ROWS);
      return false;
    }
    return true;
  }

  excerpt(): Excerpt {
    const { around, before, after } = this.wanted;
    const { top, bottom, rows } = this.settled();
    rows.sort(comparePlaces);
    const from = Math.max(0, rows.findLastIndex((row) => comparePlaces(row, around) < 0) + 1 - before);
    const to = rows.findLastIndex((row) => comparePlaces(row, around) <= 0) + 1 + after;
    return { rows: rows.slice(from, to), atStart: !top && from === 0, atEnd: !bottom && to >= rows.length };
  }

  private isReusable(window: LogWindow, moved: boolean): boolean {
    const { source, rows, from, to } = window;
    const { around } = this.wanted;
    if (window.generation !== source.generation) return false;
    if (rows.length > (this.maxRows.get(window) ?? 16 * SPARE_ROWS)) return false;
    // Where rows are dense, starting again from the end is quicker than catching up. Where they are rare, it is not.
    const behind = source.size - to;
    if (around === LOG_END) return behind <= MAX_CATCH_UP_BYTES && behind * rows.length <= SPARE_ROWS * (to - from);
    return !moved || (comparePlaces(topOf(window), around) <= 0 && comparePlaces(bottomOf(window), around) >= 0);
  }

  /** Returns the rows between which no unread row can fall, and the windows that bound them. */
  private settled(): { top: LogWindow | undefined; bottom: LogWindow | undefined; rows: Row[] } {
    const [top] = this.windows.filter(({ from }) => from > 0).sort((a, b) => comparePlaces(topOf(b), topOf(a)));
    const [bottom] = this.windows
      .filter(({ to, end }) => to < end)
      .sort((a, b) => comparePlaces(bottomOf(a), bottomOf(b)));
    const [low, high] = [top ? topOf(top) : LOG_START, bottom ? bottomOf(bottom) : LOG_END];
    const within = (row: Row): boolean => comparePlaces(row, low) > 0 && comparePlaces(row, high) < 0;
    return { top, bottom, rows: this.windows.flatMap(({ rows }) => rows.filter(within)) };
  }
}

function topOf({ from, first }: LogWindow): Place {
  return from === 0 ? LOG_START : (first ?? LOG_END);
}

function bottomOf({ to, end, last }: LogWindow): Place {
  return to >= end ? LOG_END : (last ?? LOG_START);
}
