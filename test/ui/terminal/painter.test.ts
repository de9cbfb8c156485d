import fc from 'fast-check';
import stringWidth from 'string-width';
import { expect, test } from 'vitest';
import { Painter } from '../../../src/ui/terminal/painter.js';
import type { Theme } from '../../../src/ui/terminal/theme.js';

const THEME: Theme = { colour: true, ascii: false, theme: 'dark' };
const SIZE = { columns: 24, rows: 4 };
const TOKEN = /\p{Cc}\[([?\d;]*)(\w)|./gsu;

type Cell = [text: string, style: string];
const blankRow = () => Array.from({ length: SIZE.columns }, (): Cell => [' ', '']);
const synchronized = (bytes: string) => `\x1b[?2026h${bytes}\x1b[?2026l`;

/** A terminal that knows only what the painter may send. The second cell of a wide character has no text. */
class Screen {
  rows = Array.from({ length: SIZE.rows }, blankRow);
  private at = { row: 0, column: 0 };
  private style: string[] = [];

  apply(bytes: string): this {
    for (const [text, parameters = '', command] of bytes.matchAll(TOKEN)) {
      const numbers = parameters.split(';');
      if (command === undefined) this.print(text);
      else if (command === 'H') this.at = { row: Number(numbers[0] || 1) - 1, column: Number(numbers[1] ?? 1) - 1 };
      else if (command === 'J') this.rows = this.rows.map(blankRow);
      else if (command === 'K') for (let { column } = this.at; column < SIZE.columns; column++) this.put(column, ' ');
      else if (command === 'm') for (const code of numbers) this.style = Number(code) ? [...this.style, code] : [];
      else if (parameters !== '?2026') throw new Error(`The painter sent ${JSON.stringify(text)}.`);
    }
    return this;
  }

  private print(text: string): void {
    this.put(this.at.column++, text);
    if (stringWidth(text) === 2) this.put(this.at.column++, '');
  }

  /** Writing over one half of a wide character erases the other half. */
  private put(column: number, text: string): void {
    const row = this.rows[this.at.row];
    if (text !== '' && row[column][0] === '') row[column - 1] = [' ', ''];
    if (row[column + 1]?.[0] === '') row[column + 1] = [' ', ''];
    row[column] = [text, this.style.toSorted().join(';')];
  }
}

const anyPiece = fc
  .tuple(fc.constantFrom('a', 'b', 'abc', ' ', '   ', '■', '日', '本', '👍'), fc.constantFrom('', '', '1', '36', '2;7'))
  .map(([text, style]) => (style ? `\x1b[${style}m${text}\x1b[0m` : text));
const anyEdit = fc.tuple(fc.nat(SIZE.rows - 1), fc.nat(7), fc.nat(2), fc.array(anyPiece, { maxLength: 3 }));

test("the painter's bytes turn the frame before into the new frame", () => {
  const steps = fc.array(fc.tuple(fc.array(anyEdit, { maxLength: 5 }), fc.constantFrom(4, 4, 4, 2)), { minLength: 8 });
  const property = fc.property(steps, (all) => {
    const [painter, screen] = [new Painter(THEME), new Screen().apply('stale')];
    const pieces: string[][] = [[], [], [], []];
    for (const [edits, height] of all) {
      for (const [row, at, removed, added] of edits)
        pieces[row] = pieces[row].toSpliced(at, removed, ...added).slice(0, SIZE.columns / 3);
      const rows = pieces.slice(0, height).map((row) => row.join(''));
      const expected = new Screen().apply(rows.map((text, row) => `\x1b[${row + 1}H${text}`).join(''));
      expect(screen.apply(painter.paint(rows.join('\n'), SIZE)).rows).toEqual(expected.rows);
    }
  });
  fc.assert(property, { seed: 1, numRuns: 100 });
});

test('only the cells that changed are sent again, and all of them after a redraw', () => {
  const painter = new Painter(THEME);
  painter.paint('日本10 unit\nsame\nlonger', SIZE);
  const frame = '日本11 unit\nsame\nlong';
  expect(painter.paint(frame, SIZE)).toBe(synchronized('\x1b[1;6H1\x1b[3;5H\x1b[K'));
  expect(painter.paint(frame, SIZE)).toBe('');
  painter.invalidate();
  expect(painter.paint(frame, SIZE)).toMatch(/\[2J.*日本11 unit.*same.*long/);
});

test('a row with an emoji is drawn whole, with each piece in its place', () => {
  const painter = new Painter(THEME);
  const [, second] = ['1', '2'].map((count) => painter.paint(`👩👍\x1b[1m${count}\x1b[22m`, SIZE));
  expect(second).toBe(synchronized('\x1b[1H\x1b[K\x1b[1;1H👩\x1b[1;3H👍\x1b[1;5H\x1b[1m2\x1b[m'));
});

test('nothing is drawn beyond the edges of the terminal', () => {
  const bytes = new Painter(THEME).paint('abcdef\ngh\nij', { columns: 4, rows: 2 });
  expect(bytes).toBe(synchronized('\x1b[H\x1b[2J\x1b[1;1Habcd\x1b[2;1Hgh'));
});
