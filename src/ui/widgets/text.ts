import { stripVTControlCharacters } from 'node:util';
import { cellsOf } from '../text/cells.js';
import { dim, type Line, type Style, styled, widthOf } from './line.js';

const UNPRINTABLE = /[^\P{Cc}\n]|[\p{Cs}\p{Zl}\p{Zp}\p{Bidi_Control}]/gu;
/** A word with its spaces, or one character of a script that may break anywhere. */
const PIECE = /[!-~\u00a1-\u052f]+ *| +|./gu;
const LONG_TEXT = 1000;
const LONG_TEXTS_KEPT = 4;
const LABEL_WIDTH = 9;

/** A sample's input and output are drawn several times a second, and seldom change. */
const kept: { text: string; width: number; rows: string[] }[] = [];

/** Anybody's text, of any length, as printable rows of at most `width` cells. Its own line breaks stay. */
export function wrapText(text: string, width: number): string[] {
  const known = kept.find((each) => each.width === width && each.text === text);
  if (known) return known.rows;
  const plain = stripVTControlCharacters(text).replaceAll('\t', '    ').replace(UNPRINTABLE, '').trimEnd();
  const widths = new Map<string, number>();
  const rows = plain.split('\n').flatMap((line) => wrapLine(line, Math.max(2, width), widths));
  if (text.length > LONG_TEXT && kept.push({ text, width, rows }) > LONG_TEXTS_KEPT) kept.shift();
  return rows;
}

export function paragraph(style: Style | null, text: string, width: number): Line[] {
  return wrapText(text, width).map((row) => [styled(style, row)]);
}

/** Short parts, two spaces apart, on as many rows as they need. */
export function flow(parts: Line[], width: number): Line[] {
  const rows: Line[] = [];
  for (const part of parts) {
    const last = rows.at(-1);
    if (last !== undefined && widthOf(last) + 2 + widthOf(part) <= width) last.push('  ', ...part);
    else rows.push([...part]);
  }
  return rows;
}

/** A label, with the rows that `draw` makes beside it. */
export function labelled(label: string, width: number, draw: (width: number) => Line[]): Line[] {
  const indent = Math.max(LABEL_WIDTH, label.length + 1);
  return draw(width - indent).map((line, row) => [dim((row === 0 ? label : '').padEnd(indent)), ...line]);
}

/** A part of the details, after an empty row. */
export function section(title: string, lines: Line[], note = ''): Line[] {
  return [[], [styled('bold', title), dim(note && `  ${note}`)], ...lines];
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
