import { oneLine } from '../../engine/util/text.js';

/** A user's own value, which may have any size: four digits, or all of a whole number's. */
export function metricValue(value: number | null): string {
  if (value === null) return 'nan';
  if (Math.abs(value) >= 1000 && Math.abs(value) < 1e9) return String(Math.round(value));
  const digits = value.toPrecision(4);
  // Most values need no more work, which matters in a table of 100,000 jobs.
  if (Math.abs(value) >= 1e-3 && Math.abs(value) < 1000 && !digits.endsWith('0')) return digits;
  const rounded = Number(digits);
  return rounded !== 0 && (Math.abs(rounded) < 1e-3 || Math.abs(rounded) >= 1e9)
    ? rounded.toExponential()
    : String(rounded);
}

export function describeMetrics(metrics: Record<string, number | null>): string[] {
  return Object.entries(metrics).map(([name, value]) => `${oneLine(name, 40)} ${metricValue(value)}`);
}
