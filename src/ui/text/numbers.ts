/** "0,2", or "0-3" for a longer run. */
export function idList(ids: number[]): string {
  const inRow = ids.length > 2 && ids.every((id, index) => id - index === ids[0]);
  return inRow ? `${ids[0]}-${ids.at(-1)}` : ids.join(',');
}

export function clamp(value: number, lowest: number, highest: number): number {
  return Math.max(lowest, Math.min(highest, value));
}
