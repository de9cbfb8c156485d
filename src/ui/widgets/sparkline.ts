import { clamp } from '../text/numbers.js';

const EIGHTHS = ' ▁▂▃▄▅▆▇█';

/** The last `width` values, newest at the right, on a scale from zero to `top` or their highest. Unknown ones are gaps. */
export function sparkline(values: readonly (number | null)[], width: number, height: number, top = 0): string[] {
  const shown = values.slice(Math.max(0, values.length - width));
  const highest = Math.max(Number.MIN_VALUE, top, ...shown.map((value) => value ?? 0));
  // On its own scale two eighths stay free, so that a steady series does not merge with the one above it.
  const steps = height * 8 - (top > 0 ? 1 : 3);
  const levels = shown.map((value) => (value === null ? 0 : 1 + Math.round((value / highest) * steps)));
  return Array.from({ length: height }, (_, row) =>
    levels
      .map((level) => EIGHTHS.charAt(clamp(level - (height - 1 - row) * 8, 0, 8)))
      .join('')
      .padStart(width),
  );
}
