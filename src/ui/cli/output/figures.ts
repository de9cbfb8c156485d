import { grouped } from '../../../engine/util/text.js';
import { threeDigits, UNKNOWN } from '../../widgets/numbers.js';

/** Three significant digits, or more for a whole number; a dash for what is unknown. */
export function figure(value: number | null): string {
  return value !== null && value >= 999.5 ? grouped(value) : threeDigits(value);
}

export function gibibytes(valueMb: number | null): string {
  return valueMb === null ? UNKNOWN : (valueMb / 1024).toFixed(1);
}
