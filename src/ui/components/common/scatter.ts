import type { Size } from '../../text/size.js';
import { BrailleGrid, type Point, trace } from './braille.js';
import { type Glyph, type Picture, runs } from './plot.js';

/** From 0 to 1, rightwards and upwards. */
interface Position {
  x: number;
  y: number;
}

export interface Marker extends Position {
  sign: Glyph;
  label: string;
}

/** Labelled markers over dotted paths. Where they crowd, the later marker wins and a label without room is left out. */
export function scatter(markers: Marker[], paths: Position[][], { columns, rows }: Size): Picture {
  const cellOf = ({ x, y }: Position): Point => [Math.round(x * (columns - 1)), Math.round((1 - y) * (rows - 1))];
  const dots = new BrailleGrid({ columns, rows });
  for (const path of paths) {
    const corners = path.map(cellOf).map(([column, row]): Point => [column * 2, row * 4 + 2]);
    trace(corners, (x, y) => dots.set(x, y));
  }

  const written = new Map<number, Glyph>();
  const onTop = new Map<number, Marker>();
  for (const marker of markers) {
    const [column, row] = cellOf(marker);
    written.set(row * columns + column, marker.sign);
    onTop.set(row * columns + column, marker);
  }
  for (const [own, marker] of [...onTop].reverse()) {
    const [column, row] = cellOf(marker);
    const { length } = marker.label;
    const above = Math.max(0, Math.min(columns - length, column - (length >> 1)));
    const spots: Point[] = [
      [column + 1, row],
      [column - length, row],
      [above, row - 1],
      [above, row + 1],
    ];
    // A label keeps a cell from all but its own marker, so that it cannot be read as another's.
    const isFree = ([left, line]: Point): boolean =>
      left >= 0 &&
      left + length <= columns &&
      line >= 0 &&
      line < rows &&
      Array.from({ length: length + 2 }, (_, at) => left + at - 1).every(
        (at) => at < 0 || at >= columns || line * columns + at === own || !written.has(line * columns + at),
      );
    const spot = spots.find(isFree);
    if (spot === undefined) continue;
    for (const [at, glyph] of [...marker.label].entries())
      written.set(spot[1] * columns + spot[0] + at, { glyph, style: marker.sign.style });
  }

  return Array.from({ length: rows }, (_, row) =>
    runs(columns, (column) => {
      const cell = row * columns + column;
      const glyph = dots.glyphAt(cell);
      return written.get(cell) ?? (glyph === null ? null : { glyph, style: 'dim' });
    }),
  );
}
