import type { Track } from '../../../engine/protocol/inspect.js';
import { clamp } from '../../text/numbers.js';
import type { Phrase, Style } from '../../text/style.js';

/** The bit of each of a braille cell's dots, by column and then from the top. */
export const DOTS = [0x01, 0x02, 0x04, 0x40, 0x08, 0x10, 0x20, 0x80];
export const BRAILLE = 0x2800;
const FULL = 0xff;

/** Rows of characters, each in as few phrases as its styles allow. */
export type Picture = Phrase[][];

export interface Glyph {
  glyph: string;
  style: Style | null;
}

export interface Curve {
  values: Track;
  style: Style | null;
}

export interface PlotArea {
  columns: number;
  rows: number;
  /** How many values the full width stands for. */
  steps: number;
  /** The value at the upper edge. The lower one is zero. */
  top: number;
  /** Vertical lines by column, behind the curves. A bold one also lights them up. */
  guides?: ReadonlyMap<number, Glyph>;
}

/** Curves in braille dots. The first is an area, and the others are lines cut into it. A `null` leaves a gap. */
export function plot(curves: Curve[], area: PlotArea): Picture {
  const { columns, rows, guides } = area;
  if (columns < 1 || rows < 1) return [];
  const layers = curves.map(({ values }, index) => dotsOf(values, area, index === 0));
  return Array.from({ length: rows }, (_, row) =>
    runs(columns, (column) => {
      const cell = row * columns + column;
      // A cell has one colour. Along the area's edge it stays the area's.
      const edge = layers[0]?.[cell] !== 0 && (layers[0]?.[cell] !== FULL || layers[0][cell - columns] !== FULL);
      const layer = edge ? 0 : layers.findLastIndex((cells) => cells[cell] !== 0);
      const guide = guides?.get(column);
      if (layer < 0) return guide ?? null;
      const glyph = String.fromCharCode(BRAILLE + (layers[layer]?.[cell] ?? 0));
      return { glyph, style: guide?.style === 'bold' ? guide.style : (curves[layer]?.style ?? null) };
    }),
  );
}

/** Joins a row of cells into as few phrases as can be, since each has a cost. A blank joins the phrase before it. */
export function runs(count: number, cellAt: (column: number) => Glyph | null): Phrase[] {
  const line: Phrase[] = [];
  let text = '';
  let style: Style | null = null;
  for (let column = 0; column < count; column++) {
    const cell = cellAt(column);
    if (cell !== null && cell.style !== style) {
      if (text !== '') line.push({ text, style });
      [text, style] = ['', cell.style];
    }
    text += cell?.glyph ?? ' ';
  }
  return [...line, { text, style }];
}

/** The least round number that is not below `value`, and whose half is round too. */
export function roundTop(value: number): number {
  if (!(value > 0)) return 1;
  const magnitude = 10 ** Math.floor(Math.log10(value));
  return magnitude * ([1, 1.2, 1.6, 2, 3, 4, 5, 6, 8].find((each) => each * magnitude >= value) ?? 10);
}

export type Point = [x: number, y: number];

function dotsOf(values: Track, { columns, rows, steps, top }: PlotArea, filled: boolean): Uint8Array {
  const cells = new Uint8Array(columns * rows);
  const [width, height] = [columns * 2, rows * 4];
  const dot = (x: number, from: number): void => {
    for (let y = from; y < (filled ? height : from + 1); y++) {
      const cell = (y >> 2) * columns + (x >> 1);
      cells[cell] = (cells[cell] ?? 0) | (DOTS[(x & 1) * 4 + (y & 3)] ?? 0);
    }
  };
  const xOf = (step: number): number => clamp(Math.floor((step / steps) * width), 0, width - 1);
  const yOf = (value: number): number => height - 1 - Math.round(clamp(value / top, 0, 1) * (height - 1));
  let last: Point | null = null;
  for (const [step, value] of values.entries()) {
    const point: Point | null = value === null ? null : [xOf(step + 0.5), yOf(value)];
    if (point !== null) trace(last ?? point, point, dot);
    last = point;
  }
  return cells;
}

export function trace([fromX, fromY]: Point, [toX, toY]: Point, dot: (x: number, y: number) => void): void {
  const length = Math.max(1, Math.abs(toX - fromX), Math.abs(toY - fromY));
  for (let step = 1; step <= length; step++)
    dot(Math.round(fromX + ((toX - fromX) * step) / length), Math.round(fromY + ((toY - fromY) * step) / length));
}
