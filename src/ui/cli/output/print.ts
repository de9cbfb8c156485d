import { themeOf } from '../../terminal/theme.js';
import { plainSymbols } from '../../text/ascii.js';

const ITEMS_PER_WRITE = 500;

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
  process.stdout.write('[');
  for (let from = 0; from < items.length; from += ITEMS_PER_WRITE) {
    const lines = items.slice(from, from + ITEMS_PER_WRITE).map((item) => JSON.stringify(item));
    process.stdout.write(`${from > 0 ? ',' : ''}\n  ${lines.join(',\n  ')}`);
  }
  process.stdout.write('\n]\n');
}

/** The width that printed results must fit. A pipe or a file has no limit. */
export function outputWidth(): number {
  return (process.stdout.isTTY && process.stdout.columns) || Number.POSITIVE_INFINITY;
}

function legible(text: string): string {
  return themeOf().ascii ? plainSymbols(text) : text;
}

function printable(text: string): string {
  return text.replace(/[^\P{Cc}\n\t]|\p{Bidi_Control}/gu, '');
}
