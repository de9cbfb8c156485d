/** The shortest and the longest time that the evidence allows, in milliseconds. */
export type Range = readonly [lowMs: number, highMs: number];

export function exact(valueMs: number): Range {
  return [valueMs, valueMs];
}

/** Computes a result for the low case and for the high case. */
export function rangeOf(compute: (side: 0 | 1) => number): Range {
  const [first, second] = [compute(0), compute(1)];
  return [Math.min(first, second), Math.max(first, second)];
}
