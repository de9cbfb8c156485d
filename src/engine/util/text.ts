import { stripVTControlCharacters } from 'node:util';

export const ONE_LINE_LENGTH = 300;

/** Makes text from a worker, a server or a file safe for one line of a terminal. */
export function oneLine(text: string, maxLength = ONE_LINE_LENGTH): string {
  const plain = stripVTControlCharacters(text.slice(0, maxLength * 8))
    .replace(/[\p{Cc}\p{Zl}\p{Zp}\p{Bidi_Control}]+/gu, ' ')
    .trim();
  return plain.length > maxLength ? `${plain.slice(0, maxLength - 1)}…` : plain;
}

/** Quotes an argument list as it could be typed into a shell. */
export function shellWords(argv: readonly string[]): string {
  return argv.map((word) => (/^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`)).join(' ');
}

export function capitalized(text: string): string {
  return text.charAt(0).toUpperCase() + text.slice(1);
}
