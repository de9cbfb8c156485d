import type { MetricSeries } from '../protocol/metrics.js';

const NUMBER = /^[+-]?((\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?|nan|inf|infinity)$/i;
const MAX_LENGTH = 4096;

export function parsePidLine(line: string): number | null {
  const digits = /\[PID\]\s*(\d+)/.exec(line)?.[1];
  return digits === undefined ? null : Number(digits);
}

/**
 * Reads what follows `[METRICS]`, or returns `null` if it is malformed. It is either `name:value`, or TorchServe's
 * `name.unit:value|#dimension:value,…|#type:TYPE|#hostname:host,seconds,sample ids`.
 */
export function parseMetricLine(text: string): { series: MetricSeries; samples: number[] } | null {
  const [head = '', ...sections] = text.trim().split('|#');
  const colon = head.lastIndexOf(':');
  const written = head.slice(colon + 1).trim();
  const label = head.slice(0, Math.max(colon, 0)).trim();
  // A label with a value in it is several metrics on one line.
  if (label === '' || /:\s*[\d.+-]+[,;\s]/.test(label) || text.length > MAX_LENGTH || !NUMBER.test(written))
    return null;
  // In the short form a dot is part of the name, as in `val.loss`.
  const dot = sections.length > 0 ? label.lastIndexOf('.') : -1;
  const value = Number.isFinite(Number(written)) ? Number(written) : null;
  const origin = sections.find((section) => section.startsWith('hostname:')) ?? '';
  const pairs = sections
    .filter((section) => section !== origin && !section.startsWith('type:'))
    .flatMap((section) => section.split(','));
  const dimensions = pairs
    .filter((pair) => pair.includes(':'))
    .map((pair) => [pair.slice(0, pair.indexOf(':')), pair.slice(pair.indexOf(':') + 1)]);
  const ids = origin
    .split(',')
    .slice(2)
    .map((id) => /^\s*(?:s-)?(\d{1,15})\s*$/.exec(id)?.[1]);
  return {
    series: {
      name: dot > 0 ? label.slice(0, dot) : label,
      unit: dot > 0 ? label.slice(dot + 1) || null : null,
      dimensions: Object.fromEntries(dimensions),
      count: value === null ? 0 : 1,
      non_finite: value === null ? 1 : 0,
      sum: value ?? 0,
      min: value,
      max: value,
      last: value,
    },
    samples: ids.filter((id) => id !== undefined).map(Number),
  };
}
