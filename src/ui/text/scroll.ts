import { formatCompact } from '../../engine/util/format.js';
import { clamp } from './numbers.js';

/** The part of a list that is on the screen. */
export interface Shown {
  first: number;
  count: number;
  /** `null` if there are more, but nobody knows how many. */
  total: number | null;
}

/** Returns ways to say that a list is cut, from the longest to the shortest. There are none if it is whole. */
export function describeCut({ first, count, total }: Shown): string[] {
  const range = `${formatCompact(first + 1)}${count > 1 ? `–${formatCompact(first + count)}` : ''}`;
  if (total === null) return [...(count > 0 ? [`${range} of many`] : []), 'more'];
  if (count >= total) return [];
  const hidden = formatCompact(total - count);
  return [...(count > 0 ? [`${range} of ${formatCompact(total)}`] : []), `${hidden} more`, `+${hidden}`];
}

/** Returns the first row after scrolling by `step`. */
export function scrollTo(from: number, step: number, total: number, rows: number): number {
  return clamp(Math.min(from, total - rows) + step, 0, total - rows);
}

/** Returns the part of a list that fits into `rows` rows, with the selected row in its middle. */
export function shownAround(selected: number, total: number, rows: number): Shown & { total: number } {
  const count = clamp(rows, 0, total);
  return { first: clamp(selected - Math.floor(count / 2), 0, total - count), count, total };
}

export function sliceShown<Item>(items: readonly Item[], { first, count }: Shown): Item[] {
  return items.slice(first, first + count);
}

/** Returns how many items fit in a table. Its heading takes a row, unless there is only one. */
export function itemsFitting(rows: number): number {
  return Math.max(1, rows - 1);
}
