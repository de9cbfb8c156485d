import { stripVTControlCharacters } from 'node:util';

/** Text from a worker, a server or a file, made safe for one line of a terminal. */
export function oneLine(text: string, maxLength = 300): string {
  const plain = stripVTControlCharacters(text.slice(0, maxLength * 8))
    .replace(/[\p{Cc}\p{Zl}\p{Zp}\p{Bidi_Control}]+/gu, ' ')
    .trim();
  return plain.length > maxLength ? `${plain.slice(0, maxLength - 1)}…` : plain;
}

/** "1 sample", "1,200 samples". */
export function counted(count: number, noun: string): string {
  return `${grouped(count)} ${noun}${count === 1 ? '' : 's'}`;
}

/** A whole number with commas between its thousands. */
export function grouped(value: number): string {
  return String(Math.round(value)).replace(/\B(?=(\d{3})+$)/g, ',');
}

/** A length of time for a sentence: "500 ms", "120 s". */
export function spoken(durationMs: number): string {
  return durationMs < 1000 ? `${Math.round(durationMs)} ms` : `${Number((durationMs / 1000).toFixed(1))} s`;
}

/** An argument list as it could be typed into a shell. */
export function shellWords(argv: readonly string[]): string {
  return argv.map((word) => (/^[\w@%+=:,./-]+$/.test(word) ? word : `'${word.replaceAll("'", "'\\''")}'`)).join(' ');
}

/** Rounded down, so that a share which misses never reads as one that meets. */
export function formatShare(share: number | null): string {
  return share === null ? '–' : `${Math.floor(share * 1000 + 1e-9) / 10}%`;
}
