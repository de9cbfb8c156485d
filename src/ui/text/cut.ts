import { formatCompact } from '../../engine/util/format.js';

/** The part of a list that is on the screen. */
export interface Shown {
  first: number;
  count: number;
  /** `null` if there are more, but nobody knows how many. */
  total: number | null;
}

/** Ways to say that a list is cut, from the longest to the shortest. None if it is whole. */
export function cutWords({ first, count, total }: Shown): string[] {
  const range = `${formatCompact(first + 1)}${count > 1 ? `–${formatCompact(first + count)}` : ''}`;
  if (total === null) return [...(count > 0 ? [`${range} of many`] : []), 'more'];
  if (count >= total) return [];
  const hidden = formatCompact(total - count);
  return [...(count > 0 ? [`${range} of ${formatCompact(total)}`] : []), `${hidden} more`, `+${hidden}`];
}
