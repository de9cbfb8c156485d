import { cutEndOf, dropRows, joinPages, type Page, pageOf, type Row, rowsOf } from './page.js';
import type { LogSource, Piece } from './source.js';
import { plainOf } from './text.js';

const FIRST_BLOCK_BYTES = 1024;
const MAX_BLOCK_BYTES = 128 * 1024;
const BLOCK_ROWS = 2000;
/** Rows this near an edge may yet be changed by the next block, so they stay although they are filtered out. */
const EDGE_ROWS = 64;
/** This matches the end of a cursor movement that began in the previous block. */
const CUT_START = /^\[?\d{0,4}[ABEF]/;

export type TextTest = (text: string) => boolean;

/** Holds the rows of a range of one worker's output. It starts empty and grows by blocks in either direction. */
export class LogWindow {
  from: number;
  to: number;
  /** The window may grow up to this position. */
  end: number;
  rows: Row[] = [];
  /** `first` and `last` ignore the filter, and may be incomplete. */
  first: Row | undefined;
  last: Row | undefined;
  readonly generation: number;
  private page: Page = new Map();
  private blockBytes = FIRST_BLOCK_BYTES;
  /** This many bytes at the end wait for the rest of their escape sequence. */
  private heldBytes = 0;
  private readonly passed = new WeakSet<Row>();

  constructor(
    readonly source: LogSource,
    readonly worker: number,
    position: number,
    private readonly filter: TextTest | null,
  ) {
    this.from = this.to = Math.max(0, Math.min(Math.floor(position), source.size));
    this.end = source.size;
    this.generation = source.generation;
  }

  async growBack(): Promise<void> {
    const from = Math.max(0, this.from - this.blockBytes);
    const pieces = await this.source.read(from, this.from);
    const [first] = pieces;
    const cut = from > 0 && first?.position === from ? (CUT_START.exec(first.bytes)?.[0].length ?? 0) : 0;
    if (first) Object.assign(first, { bytes: first.bytes.slice(cut), position: first.position + cut });
    if (this.from === this.to) this.heldBytes = cutEndOf(pieces.at(-1)?.bytes ?? '').length;
    this.from = from + cut;
    this.add(pieces, (page) => joinPages(page, this.page));
  }

  async growForward(): Promise<void> {
    const to = Math.min(this.end, this.to + this.blockBytes);
    const pieces = await this.source.read(this.to - this.heldBytes, to);
    this.heldBytes = cutEndOf(pieces.at(-1)?.bytes ?? '').length;
    this.to = to;
    this.add(pieces, (page) => joinPages(this.page, page));
  }

  private add(pieces: Piece[], join: (page: Page) => Page): void {
    const page = pageOf(pieces, this.worker);
    // Opening a job's log file costs as much as many rows.
    const work = [...page.values()].reduce((sum, { rows }) => sum + rows.size + 20, 0);
    const fitting = Math.floor(this.blockBytes * Math.min(4, BLOCK_ROWS / work));
    this.blockBytes = Math.max(FIRST_BLOCK_BYTES, Math.min(MAX_BLOCK_BYTES, fitting));
    this.page = join(page);
    const all = rowsOf(this.page);
    [this.first, this.last] = [all[0], all.at(-1)];
    this.rows = this.filter === null ? all : all.filter((row) => this.passes(row));
    if (this.filter === null) return;
    const kept = new Set([...all.slice(0, EDGE_ROWS), ...this.rows, ...all.slice(-EDGE_ROWS)]);
    if (kept.size < all.length) dropRows(this.page, (row) => !kept.has(row));
  }

  private passes(row: Row): boolean {
    if (this.passed.has(row)) return true;
    if (!this.filter?.(plainOf(row.raw))) return false;
    // A slice of a string keeps the whole block alive, and a copy does not.
    row.raw = Buffer.from(row.raw, 'latin1').toString('latin1');
    this.passed.add(row);
    return true;
  }
}
