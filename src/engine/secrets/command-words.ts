import { basename } from 'node:path';
import { isPlaceholder, isSecret, withoutScheme } from './names.js';
import { patternSpans } from './patterns.js';
import type { TextRange } from './redactor.js';
import { splitScript } from './shell-split.js';

/** At most this many layers of quotes and of name=value are searched. */
const MAX_DEPTH = 6;
/** `NAME=value`, `--flag=value` or `Header: value`, which may be attached to curl's `-H`. */
const ENTRY = /^(?:-H)?([\w.-]+)(=|\s*:(?!\/\/)\s*)(?=.)/s;
const SCRIPT_FLAG = /^(-[a-zA-Z]*c|--command|--wrap)$/;
/** In a script, these say where a secret comes from, and are not the secret. */
const SHELL_REFERENCE = /^(\$|\$\d|\$[A-Z_][A-Z\d_]*|\$\{[\w:?-]+\}?|\$\(.*)$/s;

/** Flags that take a secret only for certain programs. With `hasUser`, the value is `user:password`. */
const PROGRAM_FLAGS: { program: RegExp; flag: RegExp; hasUser?: boolean }[] = [
  { program: /^(curl|https?)$/, flag: /^(-[a-zA-Z]*[uU]|-a|--user|--proxy-user)$/, hasUser: true },
  { program: /^curl$/, flag: /^(-b|--oauth2-bearer)$/ },
  { program: /^(login|mongosh|mongo|mongodump)$/, flag: /^-p$/ },
  { program: /^redis-(cli|benchmark)$/, flag: /^-a$/ },
  { program: /^redis-server$/, flag: /^--requirepass$/ },
];
/** These programs take a secret that is attached to its flag and ends the word. */
const ATTACHED_FLAGS: { program: RegExp; flag: RegExp }[] = [
  { program: /^(mysql|mysqldump|mysqladmin|mariadb|sshpass)$/, flag: /^-p(?=.)/ },
  { program: /^curl$/, flag: /^(-u|--user=|--proxy-user=)[^:]*:/ },
];
const KNOWN_PROGRAMS = [/^ssh$/, ...[...PROGRAM_FLAGS, ...ATTACHED_FLAGS].map(({ program }) => program)];

interface Place {
  depth: number;
  inScript: boolean;
}

const TOP: Place = { depth: 0, inScript: false };

/** Finds the secrets in each word of a command, including its scripts and JSON. The ranges may overlap. */
export function commandSpans(words: readonly string[], place: Place = TOP): TextRange[][] {
  const programs = new Set<string>();
  return words.map((word, index) => {
    const previous = words[index - 1] ?? '';
    const isScript = /\s/.test(word) && (SCRIPT_FLAG.test(previous) || programs.has('ssh'));
    const start = secretStart(word, words.slice(Math.max(0, index - 2), index), [...programs]);
    const program = basename(word);
    if (KNOWN_PROGRAMS.some((known) => known.test(program))) programs.add(program);
    const inner = isScript ? textSpans(word, { ...place, inScript: true }) : valueSpans(word, place);
    const spans: TextRange[] = start === null ? inner : [[start, word.length], ...inner];
    return spans.filter((span) => !((isScript || place.inScript) && isReference(word.slice(...span))));
  });
}

/** Finds the secrets in one value. In a `name=value` pair, everything after the name is the value. */
export function valueSpans(text: string, place: Place = TOP): TextRange[] {
  const [head, name] = ENTRY.exec(text) ?? [];
  if (head === undefined || name === undefined || place.depth >= MAX_DEPTH) return textSpans(text, place);
  const value = text.slice(head.length);
  if (isSecret(name, value)) return [[head.length, text.length], ...textSpans(text, place)];
  const inner = valueSpans(value, { ...place, depth: place.depth + 1 });
  return [...patternSpans(text), ...inner.map(([from, to]): TextRange => [head.length + from, head.length + to])];
}

function textSpans(text: string, place: Place): TextRange[] {
  const spans = patternSpans(text);
  if (place.depth >= MAX_DEPTH || !/[\s'"]/.test(text)) return spans;
  const words = splitScript(text);
  const inWords = commandSpans(
    words.map((word) => word.text),
    { ...place, depth: place.depth + 1 },
  );
  const inner = words.flatMap(({ offsets }, index) =>
    (inWords[index] ?? []).map(([from, to]): TextRange => [offsets[from] ?? 0, (offsets[to - 1] ?? 0) + 1]),
  );
  return [...spans, ...inner];
}

/** Finds where a word's secret starts, if the previous words or the command's programs imply one. */
function secretStart(word: string, before: string[], programs: string[]): number | null {
  const isRun = ({ program }: { program: RegExp }): boolean => programs.some((name) => program.test(name));
  const attached = ATTACHED_FLAGS.filter(isRun).flatMap(({ flag }) => flag.exec(word) ?? [])[0];
  if (attached !== undefined) return isPlaceholder(word.slice(attached.length)) ? null : attached.length;
  const previous = before.at(-1) ?? '';
  if (word.startsWith('-') || isPlaceholder(word)) return null;
  if (/(^|\/)(sshpass -p|wandb login)$/.test(before.join(' '))) return 0;
  if (/^-[\w.-]+$/.test(previous) && isSecret(previous, word)) return 0;
  const known = PROGRAM_FLAGS.filter(isRun).find(({ flag }) => flag.test(previous));
  if (known === undefined) return null;
  if (!known.hasUser) return 0;
  // With no password, the user's name is the key.
  const start = word.endsWith(':') ? 0 : word.indexOf(':') + 1;
  return word.includes(':') && !isPlaceholder(word.slice(start)) ? start : null;
}

function isReference(value: string): boolean {
  return SHELL_REFERENCE.test(withoutScheme(value).trim());
}
