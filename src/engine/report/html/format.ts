import { formatClock, formatInteger, formatMemory, formatNumber, UNKNOWN } from '../../util/format.js';
import type { Unit } from './chart.js';

/** Formats a value in the unit of a chart's axis or a table's column. The page's script bundles this file too. */
export function format(value: number | null | undefined, unit: Unit = 'number'): string {
  if (value === null || value === undefined) return UNKNOWN;
  switch (unit) {
    case 'number':
      return formatNumber(value);
    case 'whole':
      return formatInteger(value);
    case 'percent':
      return `${formatNumber(value)}%`;
    case 'mib':
      return formatMemory(value);
    case 'ms':
      return value < 999.5 ? `${formatNumber(value)} ms` : `${formatNumber(value / 1000)} s`;
    case 'clock':
      return value < 60 ? `${Math.round(value * 100) / 100} s` : formatClock(Math.round(value));
  }
}
