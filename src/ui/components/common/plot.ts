import type { Track } from '../../../engine/protocol/inspect.js';
import { clamp } from '../../text/numbers.js';
import type { Phrase, Style } from '../../text/style.js';
import { BrailleGrid, type Point, trace } from './braille.js';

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
  const [filled] = layers;
  return Array.from({ length: rows }, (_, row) =>
    runs(columns, (column) => {
      const cell = row * columns + column;
      // A cell has one colour. Along the area's edge it stays the area's.
      const edge = filled && !filled.isEmpty(cell) && !(filled.isFull(cell) && filled.isFull(cell - columns));
      const layer = edge ? 0 : layers.findLastIndex((dots) => !dots.isEmpty(cell));
      const [glyph, guide] = [layers[layer]?.glyphAt(cell), guides?.get(column)];
      if (!glyph) return guide ?? null;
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

function dotsOf(values: Track, area: PlotArea, filled: boolean): BrailleGrid {
  const { columns, rows, steps, top } = area;
  const dots = new BrailleGrid(area);
  const [width, height] = [columns * 2, rows * 4];
  const dot = (x: number, from: number): void => {
    for (let y = from; y < (filled ? height : from + 1); y++) dots.set(x, y);
  };
  const xOf = (step: number): number => clamp(Math.floor((step / steps) * width), 0, width - 1);
  const yOf = (value: number): number => height - 1 - Math.round(clamp(value / top, 0, 1) * (height - 1));
  const corners: Point[] = [];
  for (const [step, value] of values.entries()) {
    if (value === null) trace(corners.splice(0), dot);
    else corners.push([xOf(step + 0.5), yOf(value)]);
  }
  trace(corners, dot);
  return dots;
}
