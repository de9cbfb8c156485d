import type { LogStream } from './index-format.js';
import type { Piece } from './source.js';

/** A stream may move this far above its lowest row. Older rows cannot be overwritten. */
const REACH_ROWS = 32;
const MAX_ROW_BYTES = 16 * 1024;
const KEPT_PASSES = 4;
// biome-ignore lint/suspicious/noControlCharactersInRegex: a new line, or the cursor going up or down
const MOVES = /\n|\x1b\[(\d{0,4})([ABEF])/g;

/** A place is a point in the merged logs of all workers. */
export interface Place {
  timeMs: number;
  worker: number;
  /** The position counts the worker's bytes. A row lies at the last byte written to it. */
  position: number;
}

export interface Row extends Place {
  /** `raw` holds a byte per character, with `\r` wherever writing restarted at the first column. */
  raw: string;
  stream: LogStream;
  sample: number;
}

interface Screen {
  /** Rows count from where the cursor was at the page's start, so they may be negative. */
  cursor: number;
  lowest: number;
  rows: Map<number, Row>;
}

/**
 * A page holds the rows that a range of bytes draws. Each stream of each process has its own screen, so none can
 * overwrite another's line. Pages can be read in any order and joined, which is how a log is read backwards.
 */
export type Page = Map<string, Screen>;

export function comparePlaces(a: Place, b: Place): number {
  return a.worker === b.worker ? a.position - b.position : a.timeMs - b.timeMs || a.worker - b.worker;
}

export function pageOf(pieces: Piece[], worker: number): Page {
  const page: Page = new Map();
  const cutEnds = new Map<string, string>();
  for (const piece of pieces) {
    const { timeMs, stream, sample, attempt } = piece;
    const key = `${stream} ${sample} ${attempt}`;
    const whole = (cutEnds.get(key) ?? '') + piece.bytes;
    const position = piece.position + piece.bytes.length - whole.length;
    const cutEnd = cutEndOf(whole);
    const bytes = whole.slice(0, whole.length - cutEnd.length);
    cutEnds.set(key, cutEnd);
    const screen = page.get(key) ?? { cursor: 0, lowest: 0, rows: new Map() };
    page.set(key, screen);
    let start = 0;
    const write = (end: number, last: number): void => {
      // Only a piece's first bytes continue a row. All others follow a move, which counts as going to the row's start.
      const raw = (start > 0 ? '\r' : '') + bytes.slice(start, end);
      put(screen, screen.cursor, { raw, timeMs, worker, position: position + last, stream, sample });
    };
    for (const { 0: move, 1: count, 2: letter, index } of bytes.matchAll(MOVES)) {
      if (move === '\n' || index > start) write(index, index);
      const rows = Math.min(Number(count) || 1, REACH_ROWS);
      screen.cursor += letter === 'A' || letter === 'F' ? -rows : rows;
      screen.lowest = Math.max(screen.lowest, screen.cursor);
      screen.cursor = Math.max(screen.cursor, screen.lowest - REACH_ROWS);
      start = index + move.length;
    }
    if (start < bytes.length) write(bytes.length, bytes.length - 1);
    // The row that the cursor came to may be on an earlier page. This one is hidden until something is written to it.
    else if (start > 0) put(screen, screen.cursor, { raw: '\r', timeMs, worker, position: -1, stream, sample });
  }
  return page;
}

/** Returns an incomplete cursor movement at the end of `bytes`, which belongs to the next page. */
export function cutEndOf(bytes: string): string {
  // biome-ignore lint/suspicious/noControlCharactersInRegex: the start of an escape sequence
  return /\x1b(?:\[\d{0,4})?$/.exec(bytes.slice(-6))?.[0] ?? '';
}

/** Draws `later` onto `earlier`. Neither may be used afterwards. */
export function joinPages(earlier: Page, later: Page): Page {
  for (const [key, next] of later) {
    const screen = earlier.get(key);
    if (screen === undefined) earlier.set(key, next);
    else {
      for (const [index, row] of next.rows) put(screen, screen.cursor + index, row);
      screen.cursor += next.cursor;
    }
  }
  return earlier;
}

/** Sorts rows by their last write, so a progress bar stays at the end. Rows of one screen keep their order. */
export function rowsOf(page: Page): Row[] {
  const all: Row[] = [];
  for (const { rows } of page.values()) {
    let above: Row | undefined;
    for (const [, row] of [...rows].sort(([a], [b]) => a - b)) {
      if (row.position < 0) continue;
      if (above && row.position <= above.position) {
        row.position = above.position + 1 / 1024;
        row.timeMs = above.timeMs;
      }
      all.push(row);
      above = row;
    }
  }
  return all.sort(comparePlaces);
}

export function dropRows(page: Page, unwanted: (row: Row) => boolean): void {
  for (const [key, { rows }] of page) {
    for (const [index, row] of rows) if (unwanted(row)) rows.delete(index);
    if (rows.size === 0) page.delete(key);
  }
}

function put({ rows }: Screen, index: number, row: Row): void {
  const old = rows.get(index);
  if (old === undefined && row.raw.length <= 256) rows.set(index, row);
  else rows.set(index, { ...(old && row.position < 0 ? old : row), raw: shortened((old?.raw ?? '') + row.raw) });
}

/** Keeps the last few redraws of a row, each cut to a maximum length. */
function shortened(raw: string): string {
  const passes = raw.split(/\r+/).slice(-KEPT_PASSES);
  return passes.map((pass) => pass.slice(0, MAX_ROW_BYTES)).join('\r');
}
