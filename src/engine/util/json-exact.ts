// JSON.parse rounds whole numbers beyond 2^53, such as 64-bit ids, and Node.js 20 has no JSON.rawJSON to write them back.
import { randomUUID } from 'node:crypto';

/** Starts the string that stands for a long integer while the built-in parser or writer is at work. */
const MARKER = `integer-${randomUUID()}:`;
const MARKED = new RegExp(`"${MARKER}(-?\\d+)"`, 'g');
/** A JavaScript number holds every whole number with fewer digits than this. */
const LONG_DIGITS = 16;

/** Set while `stringifyExact` runs. A replacer function would do the same, but would slow down every request. */
let writing: { hasMarkers: boolean } | null = null;

/** A whole number that a JavaScript number would round. `JSON.stringify` writes it as a string of its digits. */
export class LongInteger {
  constructor(readonly digits: string) {}

  toString(): string {
    return this.digits;
  }

  toJSON(): string {
    if (writing === null) return this.digits;
    writing.hasMarkers = true;
    return MARKER + this.digits;
  }
}

/** Returns a number if that keeps the digits, and otherwise a `LongInteger`. */
export function exactInteger(digits: string): number | LongInteger {
  return String(Number(digits)) === digits ? Number(digits) : new LongInteger(digits);
}

/** Whether some JSON may hold a long integer. If not, `JSON.parse` is exact. */
function mayHoldLongInteger(json: string): boolean {
  // Checking every 16th character is enough, because any run of 16 digits includes one of them.
  for (let at = LONG_DIGITS - 1; at < json.length; at += LONG_DIGITS) {
    if (!isDigitAt(json, at)) continue;
    let start = at;
    while (isDigitAt(json, start - 1)) start--;
    while (isDigitAt(json, at)) at++;
    if (at - start >= LONG_DIGITS && json[start - 1] !== '.') return true;
  }
  return false;
}

function isDigitAt(text: string, index: number): boolean {
  const code = text.charCodeAt(index);
  return code >= 0x30 && code <= 0x39;
}

/** Works like `JSON.parse`, but an integer that would be rounded becomes a `LongInteger`. */
export function parseExact(json: string): unknown {
  const rounded: unknown = JSON.parse(json);
  const marked = mayHoldLongInteger(json) ? withMarkers(json) : json;
  if (marked.length === json.length) return rounded;
  return JSON.parse(marked, (_, value: unknown) =>
    typeof value === 'string' && value.startsWith(MARKER) ? exactInteger(value.slice(MARKER.length)) : value,
  );
}

/** Works like `JSON.stringify`, but writes a `LongInteger` as a number. */
export function stringifyExact(value: unknown): string {
  const state = { hasMarkers: false };
  writing = state;
  try {
    const json = JSON.stringify(value);
    return state.hasMarkers ? json.replace(MARKED, '$1') : json;
  } finally {
    writing = null;
  }
}

/** Replaces each `LongInteger` and `bigint` in a value. Parts without any are not copied. */
export function mapLongIntegers(value: unknown, replace: (digits: string) => unknown): unknown {
  if (value instanceof LongInteger || typeof value === 'bigint') return replace(String(value));
  if (typeof value !== 'object' || value === null || hasToJson(value)) return value;
  const before = Object.entries(value);
  const after = before.map(([key, item]) => [key, mapLongIntegers(item, replace)] as const);
  if (after.every(([, item], index) => Object.is(item, before[index]?.[1]))) return value;
  return Array.isArray(value) ? after.map(([, item]) => item) : Object.fromEntries(after);
}

function hasToJson(value: object): boolean {
  return 'toJSON' in value && typeof value.toJSON === 'function';
}

function withMarkers(json: string): string {
  const token = /"|-?\d[\d.eE+-]*/g;
  let marked = '';
  let doneTo = 0;
  for (let match = token.exec(json); match !== null; match = token.exec(json)) {
    if (match[0] === '"') token.lastIndex = closingQuote(json, match.index) + 1;
    else if (/^-?\d{16,}(\.0+)?$/.test(match[0])) {
      marked += `${json.slice(doneTo, match.index)}"${MARKER}${match[0].split('.')[0]}"`;
      doneTo = token.lastIndex;
    }
  }
  return marked + json.slice(doneTo);
}

export const MAX_DEPTH = 200;

/** Whether some JSON would overflow the stack of whatever walks it. */
export function isTooDeep(source: string): boolean {
  // Counting the brackets is far quicker than finding out which of them are in strings.
  if (source.length <= MAX_DEPTH || !hasManyBrackets(source)) return false;
  let depth = 0;
  for (let index = 0; index < source.length && depth <= MAX_DEPTH; index++) {
    const char = source[index];
    if (char === '"') index = closingQuote(source, index);
    else if (char === '{' || char === '[') depth++;
    else if (char === '}' || char === ']') depth--;
  }
  return depth > MAX_DEPTH;
}

function hasManyBrackets(source: string): boolean {
  let count = 0;
  for (const bracket of ['{', '[']) {
    for (let at = source.indexOf(bracket); at !== -1; at = source.indexOf(bracket, at + 1)) {
      if (++count > MAX_DEPTH) return true;
    }
  }
  return false;
}

/** A regular expression would overflow the stack on a long string. */
export function closingQuote(source: string, opening: number): number {
  for (let quote = source.indexOf('"', opening + 1); quote !== -1; quote = source.indexOf('"', quote + 1)) {
    let backslashes = 0;
    while (source[quote - backslashes - 1] === '\\') backslashes++;
    if (backslashes % 2 === 0) return quote;
  }
  return source.length;
}
