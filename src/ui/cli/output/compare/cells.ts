import { type FigureChange, figureName, higherIsBetter } from '../../../../engine/protocol/figure-keys.js';
import { formatFixed, formatInteger, formatLatency, formatNumber, UNKNOWN } from '../../../../engine/util/format.js';

export const COLUMNS = ['A', 'B', 'change', 'interval', 'verdict'];
/** From this ratio of B to A, a change is printed as a multiple, such as ×12.0, instead of in percent. */
const MULTIPLE_FROM = 10;
/** An interval's upper end that is this many times the measured ratio says nothing, and is left out. */
const OPEN_FROM = 4;

/** Returns the metric's name, then a cell for each of `COLUMNS`. With `brief`, the row fits 80 columns. */
export function changeCells(row: FigureChange, noun: string, brief = false): string[] {
  const { figure: key, a, b, change, interval, verdict, samples_needed } = row;
  const isShare = key === 'error_rate';
  const value = (each: number | null): string => {
    if (each === null) return UNKNOWN;
    if (isShare) return `${formatNumber(100 * each)}%`;
    return higherIsBetter(key) ? formatFixed(each) : formatLatency(each);
  };
  const range = ([low, high]: [number, number]): string => {
    if (isShare) return `${signed(100 * low)} to ${formatChange(high, true)}`;
    const isOpen = low > 0 && 1 + high > OPEN_FROM * (1 + (change ?? 0));
    return `${formatChange(low, false)} ${isOpen ? 'or more' : `to ${formatChange(high, false)}`}`;
  };
  return [
    figureName(key, noun),
    value(a),
    value(b),
    formatChange(change, isShare),
    interval === null ? UNKNOWN : range(interval),
    samples_needed === null
      ? verdict.replaceAll('_', ' ')
      : `needs ~${formatInteger(samples_needed)}${brief ? '' : ` ${noun}s`}`,
  ];
}

/** Formats a relative change, or with `inPoints` the difference of two shares. */
export function formatChange(share: number | null, inPoints: boolean): string {
  if (share === null) return UNKNOWN;
  if (inPoints) return `${signed(100 * share)} pt`;
  return 1 + share >= MULTIPLE_FROM ? `×${formatFixed(1 + share)}` : `${signed(100 * share)}%`;
}

function signed(percent: number): string {
  const size = Math.abs(percent);
  const digits = size >= 99.95 ? formatInteger(size) : size.toFixed(size > 0 && size < 0.095 ? 2 : 1);
  return `${percent < 0 ? '-' : percent > 0 ? '+' : ''}${digits}`;
}
