import { isTooDeep } from '../util/json-exact.js';
import { withoutNonFinite } from '../util/json-lines.js';
import { oneLine } from '../util/text.js';
import { isRecord } from '../util/values.js';

export const TOO_DEEP = Symbol('too deep');

/** Never throws. Returns `undefined` for invalid JSON, and `TOO_DEEP` for a value that would overflow the stack. */
export function parseJson(json: string): unknown {
  if (isTooDeep(json)) return TOO_DEEP;
  const value = parseStrictly(json);
  return value === undefined && /NaN|Infinity/.test(json) ? parseStrictly(withoutNonFinite(json)) : value;
}

export function tokenCount(value: unknown): number | null {
  return Number.isSafeInteger(value) && Number(value) >= 0 ? Number(value) : null;
}

export function asText(value: unknown): string {
  return typeof value === 'string' ? value : '';
}

export function asRecord(value: unknown): Record<string, unknown> {
  return isRecord(value) ? value : {};
}

export function recordsIn(value: unknown): Record<string, unknown>[] {
  return Array.isArray(value) ? value.filter(isRecord) : [];
}

function parseStrictly(json: string): unknown {
  try {
    return JSON.parse(json);
  } catch {
    return undefined;
  }
}

export function serverMessage(body: unknown): string {
  let value = typeof body === 'string' ? parseJson(body) : body;
  // Plain text is the message itself, and a proxy's page has it as its title.
  if (typeof body === 'string' && typeof value !== 'object')
    value = /<title>([^<]+)</i.exec(body.slice(0, 2000))?.[1] ?? body;
  while (isRecord(value) && (value.error || value.message || value.detail)) {
    value = (typeof value.message === 'string' && value.message) || value.error || value.detail || value.message;
  }
  return oneLine(typeof value === 'string' ? value : JSON.stringify(value), 500);
}
