import { cellsOf, charactersOf } from './cells.js';

/** Each ASCII character, with the symbols that it stands for. */
const STAND_INS: Record<string, string> = {
  '#': '█▉▊▋▇▓■▀▙▛▜▟',
  '=': '━═▅▆▌▐╸╺',
  '-': '─┄┈╌╴╶▃▄–—−',
  _: '▁▂',
  '.': '░·',
  ':': '▒▍▎▏',
  '|': '│┃║╎╏┆┇┊┋╵╷‖',
  '~': '…≈',
  '^': '↑▲△▴⌃',
  v: '↓▼▽▾',
  '<': '←◀◂‹«≤↵⏎',
  '>': '→▶▸►›»≥❯',
  '+': '✓✔',
  x: '×✕✖✗✘',
  '*': '•●◆★',
  '?': '∞',
  o: '○◇',
  '@': '↻↺⟳',
  '!': '⚠',
  "'": '‘’',
  '"': '“”',
  ' ': '°\u00a0',
};
const BY_SYMBOL = new Map(
  Object.entries(STAND_INS).flatMap(([plain, symbols]) => [...symbols].map((symbol) => [symbol, plain] as const)),
);
const BEYOND_ASCII = /[^\0-\x7f]/gu;

const ARROW_NAMES: Record<string, string> = { '↑': 'Up', '↓': 'Down', '←': 'Left', '→': 'Right' };

/** Names the arrow keys in ASCII mode, where their stand-ins would be other keys. It changes the text's width. */
export function nameArrows(text: string, ascii: boolean): string {
  if (!ascii) return text;
  const paired = text.replace(/↑ ?↓/g, 'up/dn').replace(/← ?→/g, 'lt/rt');
  return paired.replace(/[↑↓←→]/g, (arrow) => ARROW_NAMES[arrow] ?? arrow);
}

/** Replaces benchtop's own kinds of symbol. Letters stay, so that a printed path can still be used. */
export function plainSymbols(text: string): string {
  return text.replace(BEYOND_ASCII, (symbol) => BY_SYMBOL.get(symbol) ?? drawingOf(symbol) ?? symbol);
}

/** Nothing but ASCII, in the same cells. A letter loses its accent, and what has no likeness becomes `?`. */
export function toAscii(text: string): string {
  const plain = plainSymbols(text);
  if (plain.search(BEYOND_ASCII) < 0) return plain;
  return charactersOf(plain)
    .map((character) => (/^[ -~]/.exec(character.normalize('NFKD'))?.[0] ?? '').padEnd(cellsOf(character), '?'))
    .join('');
}

function drawingOf(symbol: string): string | null {
  const code = symbol.charCodeAt(0);
  if (code >= 0x2500 && code <= 0x259f) return code < 0x2580 ? '+' : ':';
  if (code < 0x2800 || code > 0x28ff) return null;
  // The dots in the upper and in the lower half of a braille cell.
  const [upper, lower] = [code & 0x1b, code & 0xe4];
  if (upper) return lower ? ':' : "'";
  return lower ? '.' : ' ';
}
