import stringWidth from 'string-width';
import { oneLine } from '../../../engine/util/text.js';
import { themeOf } from '../../terminal/theme.js';
import { plainSymbols } from '../../text/ascii.js';

/** Prints a result. No text that it quotes can move the cursor. */
export function print(text: string): void {
  printExactly(legible(text));
}

/** Prints a value that a script may use, so its symbols are kept in any locale. */
export function printExactly(text: string): void {
  process.stdout.write(`${printable(text)}\n`);
}

/** Prints progress or an error to stderr. */
export function say(text: string): void {
  process.stderr.write(`${printable(legible(text))}\n`);
}

export function printJson(value: unknown): void {
  process.stdout.write(`${JSON.stringify(value, null, 2)}\n`);
}

/** Lines up cells in columns. Those from `rightFrom` on are aligned to the right. */
export function table(rows: string[][], rightFrom: number = Number.POSITIVE_INFINITY): string {
  const cells = rows.map((row) => row.map((cell) => oneLine(cell)));
  const widths = (cells[0] ?? []).map((_, column) => Math.max(...cells.map((row) => stringWidth(row[column] ?? ''))));
  const pad = (cell: string, column: number): string => {
    const gap = ' '.repeat(Math.max(0, (widths[column] ?? 0) - stringWidth(cell)));
    return column >= rightFrom ? gap + cell : cell + gap;
  };
  return cells.map((row) => row.map(pad).join('  ').trimEnd()).join('\n');
}

function legible(text: string): string {
  return themeOf().ascii ? plainSymbols(text) : text;
}

function printable(text: string): string {
  return text.replace(/(?![\n\t])[\p{Cc}\p{Bidi_Control}]/gu, '');
}
