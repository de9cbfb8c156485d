// Stand-ins for the last step of Ink 6.8's renderer, which the bundler swaps in (scripts/fast-ink-plugin.js).
// Ink's own modules split every row into styled cells, which takes ten times as long as the rest of a frame, and they
// cache every text for ever. No component depends on this file, and test/ui/fast-ink.test.ts holds both outputs equal.
// The one limit is that boxes must not overlap.
import cliTruncate from 'cli-truncate';
import sliceAnsi from 'slice-ansi';
import wrapAnsi from 'wrap-ansi';
import { cellsOf, takesOneCellEach } from '../text/cells.js';
import { SGR } from './spans.js';

const MAX_CACHED_CHARACTERS = 500_000;

interface Clip {
  x1?: number;
  x2?: number;
  y1?: number;
  y2?: number;
}

/** Replaces Ink's `output.js`. It joins the written texts row by row. */
export class Output {
  private readonly rows: { x: number; text: string }[][];
  private readonly clips: Clip[] = [];

  constructor({ height }: { height: number }) {
    this.rows = Array.from({ length: height }, () => []);
  }

  write(
    x: number,
    y: number,
    text: string,
    options: { transformers: ((line: string, row: number) => string)[] },
  ): void {
    const { x1 = 0, x2 = Infinity, y1 = 0, y2 = Infinity } = this.clips.at(-1) ?? {};
    const top = Math.max(y, y1);
    const lines = text.split('\n').slice(top - y, Math.max(0, y2 - y));
    for (const [row, line] of lines.entries()) {
      if (line === '' || x >= x2) continue;
      const inside = x >= x1 && x + widestLine(line) <= x2 ? line : sliceAnsi(line, Math.max(0, x1 - x), x2 - x);
      const styled = options.transformers.reduce((each, transform) => transform(each, row), inside);
      this.rows[top + row]?.push({ x: Math.max(x, x1), text: styled });
    }
  }

  clip(clip: Clip): void {
    this.clips.push(clip);
  }

  unclip(): void {
    this.clips.pop();
  }

  get(): { output: string; height: number } {
    const lines = this.rows.map((pieces) => {
      let [line, column] = ['', 0];
      for (const { x, text } of pieces.sort((a, b) => a.x - b.x)) {
        if (x < column) continue;
        line += ' '.repeat(x - column) + text;
        column = x + widestLine(text);
      }
      return line.trimEnd();
    });
    return { output: lines.join('\n'), height: lines.length };
  }
}

const sizes = boundedCache<{ width: number; height: number }>();
const wrapped = boundedCache<string>();

/** Replaces Ink's `measure-text.js`. */
export function measureText(text: string): { width: number; height: number } {
  return sizes(text, () => {
    const lines = text === '' ? [] : text.replace(SGR, '').split('\n');
    return { width: lines.reduce((widest, line) => Math.max(widest, cellsOf(line)), 0), height: lines.length };
  });
}

/** Replaces the package `widest-line`. */
export function widestLine(text: string): number {
  return takesOneCellEach(text) ? text.length : measureText(text).width;
}

/** Replaces Ink's `wrap-text.js`. Ink calls it only for a text that is too wide. */
export function wrapText(text: string, width: number, mode: string): string {
  if (mode === 'truncate' && width >= 1 && takesOneCellEach(text)) return `${text.slice(0, width - 1)}…`;
  return wrapped(`${mode} ${width} ${text}`, () => {
    if (mode === 'wrap') return wrapAnsi(text, width, { trim: false, hard: true });
    const position = mode === 'truncate-start' ? 'start' : mode === 'truncate-middle' ? 'middle' : 'end';
    return cliTruncate(text, width, { position });
  });
}

/** Replaces Ink's `sanitize-ansi.js`. Components clean users' text, and the painter lets no control character pass. */
export function sanitizeAnsi(text: string): string {
  return text;
}

function boundedCache<Value>(): (key: string, compute: () => Value) => Value {
  const cache = new Map<string, Value>();
  let characters = 0;
  return (key, compute) => {
    const known = cache.get(key);
    if (known !== undefined) return known;
    characters += key.length;
    if (characters > MAX_CACHED_CHARACTERS) {
      cache.clear();
      characters = key.length;
    }
    const value = compute();
    cache.set(key, value);
    return value;
  };
}
