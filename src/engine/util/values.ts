import { LongInteger } from './json-exact.js';

const DECIMAL = /^[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?$/i;

/** A number, or the least and the most of a range. */
export type IntegerRange = number | [number, number];

/** Reads a finite decimal number, which may be written as text. */
export function asNumber(value: unknown): number | undefined {
  const written = typeof value === 'string' || typeof value === 'number' ? String(value).trim() : '';
  return DECIMAL.test(written) && Number.isFinite(Number(written)) ? Number(written) : undefined;
}

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === 'object' && value !== null && !Array.isArray(value) && !(value instanceof LongInteger);
}

/** Looks up a name that a user gave, which may be one that every object inherits, such as `constructor`. */
export function own<Value>(record: Record<string, Value>, name: string): Value | undefined {
  return Object.hasOwn(record, name) ? record[name] : undefined;
}
