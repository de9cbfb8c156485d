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

/** Prints a JSON array with one item on each line, which keeps a long one short and fit for grep. */
export function printJsonLines(items: readonly unknown[]): void {
  const lines = items.map((item) => `\n  ${JSON.stringify(item)}`);
  process.stdout.write(`[${lines.join(',')}\n]\n`);
}

/** The width that printed results must fit. A pipe or a file has no limit. */
export function outputWidth(): number {
  return (process.stdout.isTTY && process.stdout.columns) || Number.POSITIVE_INFINITY;
}

function legible(text: string): string {
  return themeOf().ascii ? plainSymbols(text) : text;
}

function printable(text: string): string {
  return text.replace(/(?![\n\t])[\p{Cc}\p{Bidi_Control}]/gu, '');
}
