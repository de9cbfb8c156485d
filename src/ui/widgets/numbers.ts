import { grouped } from '../../engine/util/text.js';

export const UNKNOWN = '–';

/** Three significant digits: "8.91", "41.2", "112". */
export function threeDigits(value: number | null): string {
  if (value === null) return UNKNOWN;
  if (value >= 99.95) return amount(value);
  return value.toFixed(value >= 9.995 ? 1 : 2);
}

/** A whole number in six cells at most: "6,591", "123k", "1.23M". */
export function amount(value: number | null): string {
  if (value === null) return UNKNOWN;
  if (value < 99_999.5) return grouped(value);
  return value < 999_500 ? `${Math.round(value / 1000)}k` : `${threeDigits(value / 1e6)}M`;
}

/** A length of time in seven cells at most: "41.2 ms", "2.41 s". */
export function duration(valueMs: number | null): string {
  if (valueMs === null) return UNKNOWN;
  if (valueMs < 999.5) return `${threeDigits(valueMs)} ms`;
  return valueMs < 999_500 ? `${threeDigits(valueMs / 1000)} s` : `${threeDigits(valueMs / 3_600_000)} h`;
}

/** "02:14", or "3:02:14". */
export function clock(seconds: number | null): string {
  if (seconds === null) return UNKNOWN;
  const whole = Math.max(0, Math.floor(seconds));
  const rest = [Math.floor(whole / 60) % 60, whole % 60].map((part) => String(part).padStart(2, '0')).join(':');
  return whole < 3600 ? rest : `${Math.floor(whole / 3600)}:${rest}`;
}

export function percent(value: number | null): string {
  return whole(value, '%');
}

/** MiB as GiB, in four cells at most below 1,000 GiB. */
export function gib(valueMb: number | null): string {
  return threeDigits(valueMb === null ? null : valueMb / 1024);
}

/** A whole number and its unit. */
export function whole(value: number | null, unit: string): string {
  return value === null ? UNKNOWN : `${Math.round(value)}${unit}`;
}

/** "0,2", or "0-3" for a longer run. */
export function idList(ids: number[]): string {
  const inRow = ids.length > 2 && ids.every((id, index) => id - index === ids[0]);
  return inRow ? `${ids[0]}-${ids.at(-1)}` : ids.join(',');
}

export function clamp(value: number, lowest: number, highest: number): number {
  return Math.max(lowest, Math.min(highest, value));
}
