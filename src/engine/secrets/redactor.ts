import { unescape as percentDecoded, escape as percentEncoded } from 'node:querystring';
import { withoutScheme } from './names.js';

export const REDACTED = '[redacted]';

/** Replacing every occurrence of a shorter secret would garble messages. */
const SHORTEST = 6;
/** A match of this length is no coincidence, and it always contains a whole block of `SHORTEST`. */
const SURE_MATCH = 2 * SHORTEST;

/** A message may quote a command with other quotes and spaces than it was typed with. */
const QUOTING = String.raw`[\s'"\\]{0,8}`;

export type TextRange = [from: number, to: number];

export interface FoundSecret {
  secret: string;
  /** The text just before the secret in the settings. */
  lead?: string;
}

/** Hides secrets in a text: whole, escaped, or cut short by a server or by benchtop. */
export function redactor(values: Iterable<string>): (text: string) => string {
  const spellings = new Set([...values].flatMap(spellingsOf));
  const secrets = [...spellings].filter(({ length }) => length >= SHORTEST);
  if (secrets.length === 0) return (text) => text;
  return (text) =>
    withSpansRedacted(
      text,
      secrets.flatMap((secret) => spansOf(secret, text)),
    );
}

/** Works like `redactor`, and also hides a short secret that is the whole text or follows its lead. */
export function messageRedactor(found: FoundSecret[]): (text: string) => string {
  const redactLong = redactor(found.map(({ secret }) => secret));
  const short = found.filter(({ secret }) => secret !== '' && secret.length < SHORTEST);
  const sources = short.flatMap(({ secret, lead }) =>
    lead ? `(${loosely(lead)}${QUOTING})${loosely(secret)}(?!\\w)` : [],
  );
  const patterns = [...new Set(sources)].map((source) => new RegExp(source, 'g'));
  return (text) =>
    short.some(({ secret }) => secret === text)
      ? REDACTED
      : patterns.reduce((safe, pattern) => safe.replace(pattern, `$1${REDACTED}`), redactLong(text));
}

export function withSpansRedacted(text: string, spans: TextRange[]): string {
  let safe = '';
  let doneTo = 0;
  for (const [from, to] of spans.toSorted(([a], [b]) => a - b)) {
    if (from >= doneTo) safe += text.slice(doneTo, from) + REDACTED;
    doneTo = Math.max(doneTo, to);
  }
  return safe + text.slice(doneTo);
}

/** Builds a pattern that matches the text however it is quoted. */
function loosely(text: string): string {
  const pieces = text.split(/[\s'"\\]+/).filter(Boolean);
  return (pieces.length > 0 ? pieces : [text]).map((piece) => piece.replace(/\W/g, '\\$&')).join(QUOTING);
}

function spellingsOf(value: string): string[] {
  const bare = withoutScheme(value);
  const secret = bare.length >= SHORTEST ? bare : value;
  const inJson = JSON.stringify(secret).slice(1, -1);
  const encodable = Buffer.from(secret).toString();
  const inShell = secret.replaceAll("'", "'\\''");
  return [secret, inShell, inJson, inJson.replaceAll('/', '\\/'), percentEncoded(encodable), percentDecoded(secret)];
}

function spansOf(secret: string, text: string): TextRange[] {
  const spans: TextRange[] = [];
  // The path of a key file shares its folders with paths that are no secret.
  const sureMatch = /^[/~.]|:\/\//.test(secret) ? secret.length : Math.min(SURE_MATCH, secret.length);
  for (let offset = 0; offset + SHORTEST <= secret.length; offset += SHORTEST) {
    const block = secret.slice(offset, offset + SHORTEST);
    for (let at = text.indexOf(block); at >= 0; ) {
      const start = at - offset;
      let [from, to] = [at, at + SHORTEST];
      while (from > Math.max(start, 0) && text[from - 1] === secret[from - 1 - start]) from--;
      while (to < text.length && text[to] === secret[to - start]) to++;
      const cut = from === start && (to === text.length || /^(…|\.\.\.|\*)/.test(text.slice(to, to + 3)));
      const found = cut || to - from >= sureMatch;
      if (found) spans.push([from, to]);
      at = text.indexOf(block, found ? Math.max(at + 1, to - SHORTEST + 1) : at + 1);
    }
  }
  return spans;
}
