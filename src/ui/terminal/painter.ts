import { cellsOf, hasSureWidth } from '../text/cells.js';

const STYLE = new RegExp(`${'\x1b'}\\[[\\d;:]*m`, 'g');
/** A styled span with its closing code, or a stretch of plain text. */
const PIECE = new RegExp(`${STYLE.source}[^\x1b]*${STYLE.source}|[^\x1b]+`, 'g');

interface ShownRow {
  text: string;
  /** By the column at which each starts. `null` if the terminal may have put them elsewhere. */
  pieces: Map<number, string> | null;
}

interface Sheet {
  size(): { columns: number; rows: number };
  write(text: string): void;
}

/** Cuts a painted row into pieces that can each be sent alone. */
export function piecesOf(row: string): string[] {
  return row.match(PIECE) ?? [];
}

/** Sends a terminal only what has changed. A row comes in pieces, each of which closes the styles that it opens. */
export class Painter {
  private shown: ShownRow[] | null = null;

  constructor(private readonly sheet: Sheet) {}

  /** Makes the next frame start from a clear screen. */
  invalidate(): void {
    this.shown = null;
  }

  paint(rows: string[][]): void {
    const { columns, rows: height } = this.sheet.size();
    let output = this.shown === null ? '\x1b[H\x1b[2J' : '';
    const count = Math.min(height, Math.max(rows.length, this.shown?.length ?? 0));
    this.shown = Array.from({ length: count }, (_, index) => {
      const row = rows[index] ?? [];
      const before = this.shown?.[index];
      const text = row.join('');
      if (text === before?.text) return before;
      // Terminals disagree on the width of emoji and some scripts. Such a row is drawn whole, each piece in its place.
      const sure = hasSureWidth(text.replace(STYLE, ''));
      if (!sure) output += `\x1b[${index + 1}H\x1b[K`;
      const pieces = new Map<number, string>();
      let column = 0;
      let cursor = -1;
      const moved = (): string => (cursor === column ? '' : `\x1b[${index + 1};${column + 1}H`);
      for (const piece of row.filter((each) => each !== '')) {
        const end = column + cellsOf(piece.replace(STYLE, ''));
        pieces.set(column, piece);
        if (!sure || piece !== before?.pieces?.get(column)) {
          output += moved() + piece;
          cursor = sure ? end : -1;
        }
        column = end;
      }
      // After a full row the cursor still stands on its last cell, which erasing would take.
      if (sure && column < columns) output += `${moved()}\x1b[K`;
      return { text, pieces: sure ? pieces : null };
    });
    if (output !== '') this.sheet.write(`\x1b[?2026h${output}\x1b[?2026l`);
  }
}
