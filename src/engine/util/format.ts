/** "1 sample", "1,200 samples". */
export function pluralize(count: number, noun: string): string {
  return `${formatInteger(count)} ${noun}${count === 1 ? '' : 's'}`;
}

/** A whole number with commas between its thousands. */
export function formatInteger(value: number): string {
  return String(Math.round(value)).replace(/\B(?=(\d{3})+$)/g, ',');
}

/** A length of time for a sentence: "500 ms", "120 s". */
export function formatDuration(durationMs: number): string {
  return durationMs < 1000 ? `${Math.round(durationMs)} ms` : `${Number((durationMs / 1000).toFixed(1))} s`;
}

/** Rounded down, so that a share which misses never reads as one that meets. */
export function formatShare(share: number | null): string {
  return share === null ? '–' : `${Math.floor(share * 1000 + 1e-9) / 10}%`;
}

export function formatRatio(part: number, whole: number): string {
  return `${Math.round((100 * part) / whole)}%`;
}

/** To three digits, or a whole number. */
export function formatNumber(value: number): string {
  return value >= 100 ? formatInteger(value) : String(Number(value.toPrecision(3)));
}

/** MiB for a sentence: "3.91 GiB", "58.6 GiB". */
export function inGib(memoryMb: number): string {
  return `${(memoryMb / 1024).toFixed(memoryMb < 10_240 ? 2 : 1)} GiB`;
}

export const UNKNOWN = '–';

/** Three significant digits: "8.91", "41.2", "112". */
export function formatFixed(value: number | null): string {
  if (value === null) return UNKNOWN;
  if (value >= 99.95) return formatCompact(value);
  return value.toFixed(value >= 9.995 ? 1 : 2);
}

/** A whole number in six cells at most: "6,591", "123k", "1.23M". */
export function formatCompact(value: number | null): string {
  if (value === null) return UNKNOWN;
  if (value < 99_999.5) return formatInteger(value);
  return value < 999_500 ? `${Math.round(value / 1000)}k` : `${formatFixed(value / 1e6)}M`;
}

/** A length of time in seven cells at most: "41.2 ms", "2.41 s". */
export function formatTime(valueMs: number | null): string {
  if (valueMs === null) return UNKNOWN;
  if (valueMs < 999.5) return `${formatFixed(valueMs)} ms`;
  return valueMs < 999_500 ? `${formatFixed(valueMs / 1000)} s` : `${formatFixed(valueMs / 3_600_000)} h`;
}

/** "02:14", or "3:02:14". */
export function formatClock(seconds: number | null): string {
  if (seconds === null) return UNKNOWN;
  const whole = Math.max(0, Math.floor(seconds));
  const rest = [Math.floor(whole / 60) % 60, whole % 60].map((part) => String(part).padStart(2, '0')).join(':');
  return whole < 3600 ? rest : `${Math.floor(whole / 3600)}:${rest}`;
}

export function formatPercent(value: number | null): string {
  return formatWhole(value, '%');
}

/** MiB as GiB, in four cells at most below 1,000 GiB. */
export function formatGib(valueMb: number | null): string {
  return formatFixed(valueMb === null ? null : valueMb / 1024);
}

/** A whole number and its unit. */
export function formatWhole(value: number | null, unit: string): string {
  return value === null ? UNKNOWN : `${Math.round(value)}${unit}`;
}

/** Three significant digits, or more for a whole number; a dash for what is unknown. */
export function formatFigure(value: number | null): string {
  return value !== null && value >= 999.5 ? formatInteger(value) : formatFixed(value);
}

export function gibibytes(valueMb: number | null): string {
  return valueMb === null ? UNKNOWN : (valueMb / 1024).toFixed(1);
}
