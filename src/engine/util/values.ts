/* The kinds of value that options take. Each accepts what a command line gives (text) and what YAML gives. */

import { LongInteger } from './json-exact.js';

const UNIT_MS: Record<string, number> = { ms: 1, s: 1000, m: 60_000, h: 3_600_000, d: 86_400_000 };
const DECIMAL = /^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$/i;

export interface Kind<T> {
  /** What it takes, for an error message. */
  expected: string;
  /** Returns `undefined` for what it cannot take. */
  read(value: unknown): T | undefined;
}

export function kind<T>(expected: string, read: (value: unknown) => T | undefined): Kind<T> {
  return { expected, read };
}

function asText(value: unknown): string | undefined {
  return ['string', 'number', 'boolean'].includes(typeof value) ? String(value) : undefined;
}

export function asNumber(value: unknown): number | undefined {
  const written = asText(value)?.trim() ?? '';
  return DECIMAL.test(written) && Number.isFinite(Number(written)) ? Number(written) : undefined;
}

export function asMilliseconds(value: unknown): number | undefined {
  const written = asText(value)?.trim().toLowerCase() ?? '';
  const seconds = asNumber(written);
  if (seconds !== undefined) return seconds > 0 ? seconds * 1000 : undefined;
  if (!/^(\d+(\.\d+)?\s*(ms|[smhd])\s*)+$/.test(written)) return undefined;
  const parts = [...written.matchAll(/([\d.]+)\s*(ms|[smhd])/g)];
  return parts.reduce((sum, [, amount, unit]) => sum + Number(amount) * (UNIT_MS[unit ?? ''] ?? 0), 0) || undefined;
}

export function asList(value: unknown): string[] | undefined {
  const items = (Array.isArray(value) ? value : [value]).map(asText);
  return items.every((item) => item !== undefined) ? items : undefined;
}

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value) && !(value instanceof LongInteger);
}

export const text = kind('some text', (value) => asText(value) || undefined);

export const toggle = kind('true or false', (value) => {
  const written = asText(value)?.toLowerCase() ?? '';
  return ['true', 'yes', 'on'].includes(written) ? true : ['false', 'no', 'off'].includes(written) ? false : undefined;
});

export function wholeNumber(least: number, most: number = Number.MAX_SAFE_INTEGER): Kind<number> {
  const range = most === Number.MAX_SAFE_INTEGER ? `of ${least} or more` : `from ${least} to ${most}`;
  return kind(`a whole number ${range}`, (value) => {
    const number = asNumber(value);
    return number !== undefined && Number.isInteger(number) && number >= least && number <= most ? number : undefined;
  });
}

/** A number, or the least and the most of a range. */
export type IntegerRange = number | [number, number];

export function span(most: number): Kind<IntegerRange> {
  return kind<IntegerRange>(`a whole number from 1 to ${most}, or a range such as 100..200`, (value) => {
    const written = asText(value) ?? '';
    const ends = /^\s*(\d+)\s*(?:\.\.|-)\s*(\d+)\s*$/.exec(written)?.slice(1) ?? [written, written];
    const [from = 0, to = 0] = ends.map(asNumber);
    if (!Number.isInteger(from) || from < 1 || from > to || to > most) return undefined;
    return from === to ? from : [from, to];
  });
}

export const positiveNumber = kind('a number above 0', (value) => {
  const number = asNumber(value);
  return number !== undefined && number > 0 ? number : undefined;
});

export const fraction = kind('a share such as 5% or 0.05', (value) => {
  const written = asText(value)?.trim() ?? '';
  const number = written.endsWith('%') ? (asNumber(written.slice(0, -1)) ?? -1) / 100 : (asNumber(written) ?? -1);
  return number >= 0 && number <= 1 ? number : undefined;
});

/** Milliseconds. */
export const duration = kind('a duration such as 500ms, 30s, 5m or 2h', asMilliseconds);

/** Milliseconds, or `null` for no limit. */
export const limit = kind<number | null>('a duration such as 500ms, 30s, 5m or 2h, or none', (value) =>
  asText(value)?.toLowerCase() === 'none' ? null : asMilliseconds(value),
);

export function oneOf<const T extends string>(...choices: T[]): Kind<T> {
  return kind(`one of ${choices.join(', ')}`, (value) =>
    choices.find((choice) => choice === asText(value)?.toLowerCase()),
  );
}

export const textList = kind('text, or a list of texts', asList);

/** A list of words, or one text that is split at the spaces outside quotes. */
export const words = kind('a command with its quotes closed', (value) => {
  if (typeof value !== 'string') return asList(value);
  const word = /(?:[^\s"']|"[^"]*"|'[^']*')+/g;
  if (value.replace(word, '').trim() !== '') return undefined;
  return (value.match(word) ?? []).map((each) => each.replace(/"([^"]*)"|'([^']*)'/g, '$1$2'));
});

/** A list of `name<separator>value`, which a preset may also write as a mapping. */
export function pairs(separator: string, form: string, pattern: RegExp): Kind<string[]> {
  return kind(`the form ${form}`, (value) => {
    const entries = isRecord(value)
      ? Object.entries(value).map(([name, item]) => (item === null ? name : `${name}${separator}${asText(item)}`))
      : asList(value);
    return entries?.every((entry) => pattern.test(entry)) ? entries : undefined;
  });
}

export const gpuList = kind<number[] | 'free' | 'all'>(
  'different GPU numbers such as 0,1, or free, or all',
  (value) => {
    if (value === 'free' || value === 'all') return value;
    const parts = asList(value)?.flatMap((item) => item.split(',')) ?? [];
    const numbers = parts.map((part) => (/^\s*\d+\s*$/.test(part) ? Number(part) : -1));
    return numbers.length > 0 && !numbers.includes(-1) && new Set(numbers).size === numbers.length
      ? numbers
      : undefined;
  },
);

export const jsonObject = kind(`a JSON object such as '{"temperature": 0}'`, (value) => {
  try {
    const parsed: unknown = typeof value === 'string' ? JSON.parse(value) : value;
    return isRecord(parsed) ? parsed : undefined;
  } catch {
    return undefined;
  }
});
