/* In these functions `null` means unknown. Means and maxima skip it. */

export function tenths(value: number): number {
  return Math.round(value * 10) / 10;
}

export function meanOf(values: (number | null)[]): number | null {
  const known = values.filter((value) => value !== null);
  return known.length === 0 ? null : tenths(known.reduce((total, value) => total + value) / known.length);
}

export function highestOf(values: (number | null)[]): number | null {
  const known = values.filter((value) => value !== null);
  return known.length === 0 ? null : Math.max(...known);
}

/** The total is unknown if any value is, or if there are none. */
export function totalOf(values: (number | null)[]): number | null {
  const known = values.filter((value) => value !== null);
  return known.length === 0 || known.length < values.length ? null : tenths(known.reduce((sum, value) => sum + value));
}

export function divided(value: number | null, divisor: number): number | null {
  return value === null ? null : value / divisor;
}

export function mebibytes(bytes: number | null): number | null {
  return bytes === null ? null : Math.round(bytes / 2 ** 20);
}
