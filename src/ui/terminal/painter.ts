import { cellsOf, charactersOf, hasSureWidth, takesOneCellEach } from '../text/cells.js';
import type { Size } from '../text/size.js';
import { type Span, spansOf } from './spans.js';
import type { Theme } from './theme.js';

const BLANK: Span = { text: ' ', sgr: '' };
/** Sending this many unchanged cells again costs less than moving the cursor past them. */
const MAX_GAP = 5;

interface ShownRow {
  text: string;
  /** `null` if the terminal may have put the cells elsewhere. */
  cells: Span[] | null;
}

/** Turns each of Ink's frames into the bytes that change only the cells that differ from the frame before. */
export class Painter {
  private shown: ShownRow[] | null = null;

  constructor(private readonly theme: Theme) {}

  /** Makes the next frame start from a clear screen. */
  invalidate(): void {
    this.shown = null;
  }

  /** Returns '' if nothing has changed. */
  paint(frame: string, size: Size): string {
    const rows = frame.split('\n');
    let output = this.shown === null ? '\x1b[H\x1b[2J' : '';
    const count = Math.min(size.rows, Math.max(rows.length, this.shown?.length ?? 0));
    this.shown = Array.from({ length: count }, (_, row) => {
      const text = rows[row] ?? '';
      const before = this.shown?.[row] ?? { text: '', cells: [] };
      if (text === before.text) return before;
      const spans = spansOf(text, this.theme);
      const cells = cellsIn(spans).slice(0, size.columns);
      // Terminals disagree on the width of emoji and some scripts, so a row that has any is always drawn whole.
      const sure = spans.every((span) => hasSureWidth(span.text));
      const known = sure ? before.cells : null;
      output += (known === null ? `\x1b[${row + 1}H\x1b[K` : '') + changes(row, known ?? [], cells);
      return { text, cells: sure ? cells : null };
    });
    return output && `\x1b[?2026h${output}\x1b[?2026l`;
  }
}

/** Returns a span for each cell. The second cell of a wide character has no text. */
export function cellsIn(spans: Span[]): Span[] {
  const cells: Span[] = [];
  for (const { text, sgr } of spans) {
    if (takesOneCellEach(text)) for (const character of text) cells.push({ text: character, sgr });
    else
      for (const character of charactersOf(text))
        for (let cell = 0, width = cellsOf(character); cell < width; cell++)
          cells.push({ text: cell === 0 ? character : '', sgr });
  }
  return cells;
}

function changes(row: number, before: Span[], cells: Span[]): string {
  let output = '';
  let style = '';
  let cursor = -Infinity;
  const moveTo = (column: number): string => (cursor === column ? '' : `\x1b[${row + 1};${column + 1}H`);
  for (let column = 0; column < cells.length; column++) {
    const { text, sgr } = cells[column] ?? BLANK;
    const old = before[column] ?? BLANK;
    if (text === '' || (text === old.text && sgr === old.sgr)) continue;
    const gap = column - cursor <= MAX_GAP ? cells.slice(cursor, column) : null;
    output += gap?.every((cell) => cell.sgr === style) ? gap.map((cell) => cell.text).join('') : moveTo(column);
    if (sgr !== style) output += `\x1b[${style && sgr ? '0;' : ''}${sgr}m`;
    output += text;
    style = sgr;
    cursor = hasSureWidth(text) ? column + (cells[column + 1]?.text === '' ? 2 : 1) : -Infinity;
  }
  if (style !== '') output += '\x1b[m';
  return before.length > cells.length ? `${output}${moveTo(cells.length)}\x1b[K` : output;
}
