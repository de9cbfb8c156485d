/* Every number that benchtop shows is formatted here. The HTML report's script bundles this file too. */

export const UNKNOWN = '–';

export function roundToDigits(value: number, significantDigits: number): number {
  return Number(value.toPrecision(significantDigits));
}

/** "1,200". */
export function formatInteger(value: number | null): string {
  return value === null ? UNKNOWN : String(Math.round(value)).replace(/\B(?=(\d{3})+$)/g, ',');
}

/** "1 request", "1,200 requests". */
export function pluralize(count: number, noun: string): string {
  return `${formatInteger(count)} ${noun}${count === 1 ? '' : 's'}`;
}

/** Formats a number for a sentence, with three significant digits or as an integer: "4", "41.2", "5,094". */
export function formatNumber(value: number | null): string {
  if (value === null) return UNKNOWN;
  const size = Math.abs(value);
  if (size >= 1e15 || (size > 0 && size < 1e-4)) return value.toExponential(2);
  return size >= 100 ? formatInteger(value) : String(roundToDigits(value, 3));
}

/** Formats a number for a column, where trailing zeros keep its width steady: "4.00", "41.2", "5,094". */
export function formatFixed(value: number | null): string {
  return value === null || value >= 99.95 ? formatInteger(value) : value.toFixed(value >= 9.995 ? 1 : 2);
}

/** Formats a count in at most six characters: "6,591", "123k", "1.23M". */
export function formatCompact(value: number | null): string {
  if (value === null || value < 99_999.5) return formatInteger(value);
  return value < 999_500 ? `${Math.round(value / 1000)}k` : `${formatFixed(value / 1e6)}M`;
}

/** "412 W", "64°C". */
export function formatWhole(value: number | null, unit: string): string {
  return value === null ? UNKNOWN : `${Math.round(value)}${unit}`;
}

/** Formats a value from 0 to 100: "71%". */
export function formatPercent(percent: number | null): string {
  return formatWhole(percent, '%');
}

/** Formats a measured share from 0 to 1: "98.9%". It rounds down, so that a missed target never reads as met. */
export function formatShare(share: number | null): string {
  return share === null ? UNKNOWN : `${Math.floor(share * 1000 + 1e-9) / 10}%`;
}

/** Formats a share that the user set, with all its digits: "99.95%". */
export function formatExactShare(share: number): string {
  return `${roundToDigits(100 * share, 10)}%`;
}

/** Formats a length of time for a sentence: "500 ms", "120 s". */
export function formatDuration(durationMs: number): string {
  return durationMs < 1000 ? `${Math.round(durationMs)} ms` : `${Number((durationMs / 1000).toFixed(1))} s`;
}

/** Formats a timing for a column, in at most seven characters: "41.2 ms", "2.41 s". */
export function formatLatency(valueMs: number | null): string {
  if (valueMs === null) return UNKNOWN;
  if (valueMs < 999.5) return `${formatFixed(valueMs)} ms`;
  return valueMs < 999_500 ? `${formatFixed(valueMs / 1000)} s` : `${formatFixed(valueMs / 3_600_000)} h`;
}

/** "02:14", "3:02:14". */
export function formatClock(seconds: number | null): string {
  if (seconds === null) return UNKNOWN;
  const whole = Math.max(0, Math.floor(seconds));
  const rest = [Math.floor(whole / 60) % 60, whole % 60].map((part) => String(part).padStart(2, '0')).join(':');
  return whole < 3600 ? rest : `${Math.floor(whole / 3600)}:${rest}`;
}

/** Formats MiB as a number of GiB, for places that print the unit once: "4.00". */
export function formatGib(memoryMb: number | null): string {
  return formatFixed(memoryMb === null ? null : memoryMb / 1024);
}

/** "4.00 GiB". */
export function formatMemory(memoryMb: number): string {
  return `${formatGib(memoryMb)} GiB`;
}

/** Formats a value of a user's metric, which may differ from others only in a late digit. */
export function formatMetricValue(value: number | null): string {
  return value === null ? UNKNOWN : String(Number.isSafeInteger(value) ? value : roundToDigits(value, 6));
}
