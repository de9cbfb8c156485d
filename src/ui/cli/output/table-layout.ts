import { fittingColumns, type SizedColumn } from '../../text/columns.js';

export const GAP = 2;

/** Before the layout, `width` is the least that a column needs. After it, `width` is what the column gets. */
export interface Sized extends SizedColumn {
  /** The width at which none of its cells wraps. */
  natural: number;
  empty: boolean;
  wrapTo?: number;
}

export interface Layout<Column> {
  /** Tables to print one after the other. Each starts with the first column. */
  blocks: Column[][];
  /** A last column of text that found no room, and goes on a line of its own under each row. */
  below: Column | null;
  /** How many columns with data are not printed. */
  leftOut: number;
}

/**
 * Fits columns into a width. It leaves out the empty ones, and then the least important. If those of rank 0 are still too
 * wide, a last column of text moves under its row, and the others go on in a further block.
 */
export function layOut<Column extends Sized>(columns: Column[], width: number): Layout<Column> {
  if (widthOf(columns, 'natural') <= width) return { blocks: [widened(columns, width)], below: null, leftOut: 0 };
  const filled = columns.filter(({ empty, rank }) => !empty || !rank);
  const required = filled.filter(({ rank }) => !rank);
  const last = required.at(-1);
  const below = widthOf(required, 'width') > width && required.length > 1 && last?.wrapTo ? last : null;
  const beside = filled.filter((column) => column !== below);
  const kept = fittingColumns(beside, width, GAP);
  const blocks = split(kept, width).map((block) => widened(block, width));
  return { blocks, below, leftOut: beside.length - kept.length };
}

function split<Column extends Sized>([first, ...others]: Column[], width: number): Column[][] {
  if (first === undefined) return [];
  const blocks = [[first]];
  for (const column of others) {
    const block = blocks.at(-1) ?? [];
    if (block.length > 1 && widthOf([...block, column], 'width') > width) blocks.push([first, column]);
    else block.push(column);
  }
  return blocks;
}

/** Shares the spare width equally among the columns that wrap. */
function widened<Column extends Sized>(columns: Column[], width: number): Column[] {
  const wanted = (column: Sized): number => column.natural - column.width;
  const widths = new Map<Sized, number>();
  let spare = Math.max(0, width - widthOf(columns, 'width'));
  for (const column of columns.toSorted((a, b) => wanted(a) - wanted(b))) {
    const given = Math.min(wanted(column), Math.floor(spare / (columns.length - widths.size)));
    widths.set(column, column.width + given);
    spare -= given;
  }
  return columns.map((column) => ({ ...column, width: widths.get(column) ?? column.width }));
}

function widthOf(columns: Sized[], key: 'width' | 'natural'): number {
  return columns.reduce((sum, column) => sum + GAP + column[key], -GAP);
}
