import { stripVTControlCharacters } from 'node:util';
import { cellsOf, hasSureWidth, sliceCells } from './cells.js';

const UNPRINTABLE = /[^\P{Cc}\n]|[\p{Cs}\p{Zl}\p{Zp}\p{Bidi_Control}]/gu;
/** A word with its spaces, or one character of a script that may break anywhere. */
const PIECE = /[!-~\u00a1-\u052f]+ *| +|./gu;
const LONG_TEXT = 1000;
const LONG_TEXTS_KEPT = 4;

/** A sample's input and output are drawn several times a second, and seldom change. */
const kept: { text: string; width: number; rows: string[] }[] = [];

/** Anybody's text, of any length, as printable rows of at most `width` cells. Its own line breaks stay. */
export function wrapText(text: string, width: number): string[] {
  const known = kept.find((each) => each.width === width && each.text === text);
  if (known) return known.rows;
  const plain = stripVTControlCharacters(text).replaceAll('\t', '    ').replace(UNPRINTABLE, '').trimEnd();
  const widths = new Map<string, number>();
  const rows = plain
    .split('\n')
    .flatMap((line) => wrapLine(line, Math.max(2, width), widths))
    .map((row) => (hasSureWidth(row) ? row : sliceCells(row, 0, Math.max(2, width))));
  if (text.length > LONG_TEXT && kept.push({ text, width, rows }) > LONG_TEXTS_KEPT) kept.shift();
  return rows;
}

function wrapLine(line: string, width: number, widths: Map<string, number>): string[] {
  const rows: string[] = [];
  let row = '';
  let used = 0;
  const add = (piece: string): void => {
    const cells = widths.get(piece) ?? cellsOf(piece);
    widths.set(piece, cells);
    const inked = cells - (piece.length - piece.trimEnd().length);
    if (inked > width && piece.length > 2) {
      for (const character of piece) add(character);
      return;
    }
    if (inked > 0 && used + inked > width) {
      rows.push(row.trimEnd());
      [row, used] = ['', 0];
    }
    row += piece;
    used += cells;
  };
  for (const piece of line.match(PIECE) ?? []) add(piece);
  return [...rows, row.trimEnd()];
}
