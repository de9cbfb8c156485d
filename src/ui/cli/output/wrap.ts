import { cellsOf, wrapWords } from '../../text/cells.js';

/** A long word is broken after one of these characters if possible. A comma within a number is none of them. */
const SEPARATOR = /(?<=[/;=]|(?<!\d),|,(?!\d))/;
/** A number with its unit, or a single character. */
const UNBREAKABLE = /\d[\d.,]*[a-z%]{0,3}|\P{M}\p{M}*/giu;

/** Breaks text into rows of at most `width` cells. A word longer than a row, such as a path, is broken too. */
export function wrapCell(text: string, width: number): string[] {
  if (cellsOf(text) <= width) return [text];
  return wrapWords(text, width).flatMap((row) => {
    const pieces = row
      .split(SEPARATOR)
      .flatMap((piece) => (cellsOf(piece) <= width ? piece : (piece.match(UNBREAKABLE) ?? [])));
    return pack(pieces, '', width);
  });
}

/** Breaks sentences at their spaces. A line that gives a command stays whole, so that it can be copied. */
export function wrapProse(text: string, width: number): string {
  return text.replace(/^( *)(.+)$/gm, (line, indent: string, words: string) =>
    /: benchtop /.test(line) ? line : indent + wrapWords(words, width - indent.length).join(`\n${indent}`),
  );
}

/** Joins items with two spaces, and starts a new line where the next would not fit. */
export function flowItems(items: string[], width: number): string {
  return pack(items, '  ', width)
    .flatMap((line) => (cellsOf(line) <= width ? line : wrapWords(line, width)))
    .join('\n');
}

function pack(pieces: string[], gap: string, width: number): string[] {
  const lines: string[] = [];
  for (const piece of pieces) {
    const joined = `${lines.at(-1)}${gap}${piece}`;
    if (lines.length > 0 && cellsOf(joined) <= width) lines[lines.length - 1] = joined;
    else lines.push(piece);
  }
  return lines;
}
