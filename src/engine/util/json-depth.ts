export const MAX_DEPTH = 200;

/** Whether some JSON would overflow the stack of whatever walks it. */
export function isTooDeep(source: string): boolean {
  if (source.length <= MAX_DEPTH) return false;
  let depth = 0;
  for (let index = 0; index < source.length && depth <= MAX_DEPTH; index++) {
    const char = source[index];
    if (char === '"') index = closingQuote(source, index);
    else if (char === '{' || char === '[') depth++;
    else if (char === '}' || char === ']') depth--;
  }
  return depth > MAX_DEPTH;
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
