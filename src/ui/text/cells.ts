import stringWidth from 'string-width';
import { oneLine } from '../../engine/util/text.js';

// ASCII and the dashboard's own symbols take one cell each. Knowing so spares the slow segmenter nearly every line.
const ONE_CELL = String.raw` -~\xa0-\xac\xae-\u024f\u2010-\u2027\u2190-\u22ff\u2500-\u25fc\u2800-\u28ff✓✕✗`;
const ONE_CELL_EACH = new RegExp(`^[${ONE_CELL}]*$`);
const SURE_WIDTH = new RegExp(String.raw`^[${ONE_CELL}\u3041-\u3096\u30a1-\u30ff\u4e00-\u9fff\uac00-\ud7a3]*$`);
/** Terminals give a joined, toned or restyled emoji anything from one cell to eight, so only its base is shown. */
const EMOJI_TAIL = /\u200d\p{Extended_Pictographic}|\p{Emoji_Modifier}|\ufe0f|\u20e3|[\u{e0020}-\u{e007f}]/gu;
const UNPRINTABLE = /[\p{Cc}\p{Cs}\p{Zl}\p{Zp}\p{Bidi_Control}]/gu;
/** Longer than any emoji; beyond it, a character is a pile of accents that spills over other rows. */
const MAX_CHARACTER_LENGTH = 16;
const segmenter = new Intl.Segmenter();

/** How many terminal cells plain text takes. */
export function cellsOf(text: string): number {
  return ONE_CELL_EACH.test(text) ? text.length : stringWidth(text.replace(EMOJI_TAIL, ''));
}

export function takesOneCellEach(text: string): boolean {
  return ONE_CELL_EACH.test(text);
}

/** Splits text into what a reader sees as single characters. */
export function charactersOf(text: string): string[] {
  return Array.from(segmenter.segment(text), ({ segment }) => segment);
}

/** Makes anybody's text safe for one row of a screen, with a width that Ink and the terminal agree on. */
export function printable(text: string, maxLength?: number): string {
  const line = oneLine(text, maxLength);
  return hasSureWidth(line) ? line : sliceCells(line, 0, Infinity);
}

/** Whether every terminal agrees with `cellsOf`. */
export function hasSureWidth(text: string): boolean {
  return SURE_WIDTH.test(text);
}

/** The printable characters of `text` that lie wholly within `count` cells, from cell `start` on. */
export function sliceCells(text: string, start: number, count: number): string {
  if (ONE_CELL_EACH.test(text)) return text.slice(start, start + Math.max(0, count));
  let sliced = '';
  let at = 0;
  for (const { segment } of segmenter.segment(text.replace(UNPRINTABLE, '').replace(EMOJI_TAIL, ''))) {
    const character = isWhole(segment) ? segment : '?';
    const cells = cellsOf(character);
    if (at + cells > start + count) break;
    if (at >= start && cells > 0) sliced += character;
    at += cells;
  }
  return sliced;
}

/** Fills or cuts a printable text to exactly `width` cells. */
export function padCells(text: string, width: number, align?: 'right'): string {
  const spare = width - cellsOf(text);
  if (spare < 0) return width < 1 ? '' : padCells(`${sliceCells(text, 0, width - 1)}…`, width, align);
  return align === 'right' ? ' '.repeat(spare) + text : text + ' '.repeat(spare);
}

/** Breaks a sentence at its spaces into rows of at most `width` cells; a longer word keeps a row to itself. */
export function wrapWords(text: string, width: number): string[] {
  const rows: string[] = [];
  for (const word of text.split(' ')) {
    const last = rows.at(-1);
    if (last !== undefined && cellsOf(last) + 1 + cellsOf(word) <= width) rows[rows.length - 1] = `${last} ${word}`;
    else rows.push(word);
  }
  return rows;
}

/** A mark without a base would join the character before it, and so change a width already counted. */
function isWhole(character: string): boolean {
  return character.length <= MAX_CHARACTER_LENGTH && !/^\p{M}/u.test(character);
}
