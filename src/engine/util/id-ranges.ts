/** A compact set of ids, most of which are consecutive. */
export type IdRanges = [first: number, last: number][];

export function toRanges(ascendingIds: readonly number[]): IdRanges {
  const ranges: IdRanges = [];
  for (const id of ascendingIds) {
    const range = ranges.at(-1);
    if (range?.[1] === id - 1) range[1] = id;
    else ranges.push([id, id]);
  }
  return ranges;
}

export function inRanges(ranges: IdRanges, id: number): boolean {
  return ranges.some(([first, last]) => first <= id && id <= last);
}
