import { roundToDigits } from '../../engine/util/format.js';
import { oneLine } from '../../engine/util/text.js';

/** A user's own value, which may have any size: four digits, or all of a whole number's. */
export function metricValue(value: number | null): string {
  if (value === null) return 'nan';
  if (Math.abs(value) >= 1000 && Math.abs(value) < 1e9) return String(Math.round(value));
  const rounded = roundToDigits(value, 4);
  return rounded !== 0 && (Math.abs(rounded) < 1e-3 || Math.abs(rounded) >= 1e9)
    ? rounded.toExponential()
    : String(rounded);
}

export function describeMetrics(metrics: Record<string, number | null>): string[] {
  return Object.entries(metrics).map(([name, value]) => `${oneLine(name, 40)} ${metricValue(value)}`);
}
