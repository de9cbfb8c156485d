import { clamp } from '../../text/numbers.js';
import type { Size } from '../../text/size.js';
import type { Style } from '../../text/style.js';
import { BrailleGrid, type Point, trace } from './braille.js';
import { type Glyph, type Picture, runs } from './plot.js';

export interface Line {
  /** The label stands at the end of the line, so that lines can be told apart without colour. */
  label: string;
  style: Style | null;
  points: Point[];
}

/** Lines in braille dots, through points from 0 to 1, rightwards and upwards. Where lines meet, the first has the colour. */
export function linePlot(lines: Line[], { columns, rows }: Size): Picture {
  if (columns < 1 || rows < 1) return [];
  const dots = new BrailleGrid({ columns, rows });
  const styles = new Map<number, Style | null>();
  const written = new Map<number, Glyph>();
  const dotOf = ([x, y]: Point): Point => [
    Math.round(clamp(x, 0, 1) * (2 * columns - 1)),
    Math.round((1 - clamp(y, 0, 1)) * (4 * rows - 1)),
  ];
  for (const { label, style, points } of lines) {
    const dot = (x: number, y: number): void => {
      const cell = dots.set(x, y);
      if (!styles.has(cell)) styles.set(cell, style);
    };
    const corners = points.map(dotOf);
    trace(corners, dot);
    const [x, y] = corners.at(-1) ?? [];
    if (x === undefined || y === undefined || label.length > columns) continue;
    const left = Math.min((x >> 1) + 1, columns - label.length);
    const start = [0, -1, 1]
      .map((shift) => (y >> 2) + shift)
      .filter((row) => row >= 0 && row < rows)
      .map((row) => row * columns + left)
      .find((cell) =>
        Array.from({ length: label.length + 2 }, (_, at) => cell + at - 1).every((at) => !written.has(at)),
      );
    if (start !== undefined) for (const [at, glyph] of [...label].entries()) written.set(start + at, { glyph, style });
  }
  return Array.from({ length: rows }, (_, row) =>
    runs(columns, (column) => {
      const cell = row * columns + column;
      const glyph = dots.glyphAt(cell);
      return written.get(cell) ?? (glyph === null ? null : { glyph, style: styles.get(cell) ?? null });
    }),
  );
}
