import type { Size } from '../../text/size.js';

/** The bit of each of a braille cell's dots, by column and then from the top. */
const DOT_BITS = [0x01, 0x02, 0x04, 0x40, 0x08, 0x10, 0x20, 0x80];
const BLANK_CODE = 0x2800;
const ALL_DOTS = 0xff;

export type Point = [x: number, y: number];

/** A grid of braille characters, each two dots wide and four high. Its cells are numbered row by row. */
export class BrailleGrid {
  private readonly cells: Uint8Array;
  private readonly columns: number;

  constructor({ columns, rows }: Size) {
    this.cells = new Uint8Array(columns * rows);
    this.columns = columns;
  }

  /** Sets a dot, and returns the number of its cell. */
  set(x: number, y: number): number {
    const cell = (y >> 2) * this.columns + (x >> 1);
    this.cells[cell] = (this.cells[cell] ?? 0) | (DOT_BITS[(x & 1) * 4 + (y & 3)] ?? 0);
    return cell;
  }

  /** Returns a cell's character, or `null` if it has no dot. */
  glyphAt(cell: number): string | null {
    const bits = this.cells[cell];
    return bits ? String.fromCharCode(BLANK_CODE + bits) : null;
  }

  isEmpty(cell: number): boolean {
    return !this.cells[cell];
  }

  isFull(cell: number): boolean {
    return this.cells[cell] === ALL_DOTS;
  }
}

/** Calls `dot` for each dot on the straight lines through the corners. A single corner is one dot. */
export function trace(corners: Point[], dot: (x: number, y: number) => void): void {
  for (const [index, [toX, toY]] of corners.entries()) {
    const [fromX, fromY] = corners[index - 1] ?? [toX, toY];
    const length = Math.max(1, Math.abs(toX - fromX), Math.abs(toY - fromY));
    for (let step = 1; step <= length; step++)
      dot(Math.round(fromX + ((toX - fromX) * step) / length), Math.round(fromY + ((toY - fromY) * step) / length));
  }
}
