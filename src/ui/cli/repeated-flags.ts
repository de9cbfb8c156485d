import { OPTIONS, type Option, type OptionName, REPEATABLE } from '../../engine/plan/options.js';
import { jsonObject, read, text, words } from '../../engine/util/schemas.js';
import { oneLine } from '../../engine/util/text.js';
import { type Args, type Command, flagsOf, textsOf } from './command.js';

/** For flags that take named entries, these functions return an entry's normalized name. */
const ENTRY_NAMES: Record<string, (entry: string) => string | undefined> = {
  env: (entry) => /^[^=\s]+/.exec(entry)?.[0],
  header: headerName,
  'header-env': headerName,
};
/** Values of these kinds may hold a secret, so no warning quotes them. */
const FREE_TEXT: unknown[] = [text, words, jsonObject];

/** Warns of each flag that overrides an earlier one with a different value. */
export function overrideWarnings(command: Command, args: Args, argv: readonly string[]): string[] {
  const flags = flagsOf(command);
  return Object.keys(args.flags).flatMap((name) => {
    if (flags[name]?.value === null) return overriddenSwitch(name, argv);
    // A command's own flags either add up or refuse a second value.
    if (!Object.hasOwn(OPTIONS, name)) return [];
    const values = textsOf(args, name);
    return REPEATABLE.includes(name)
      ? overriddenEntries(name, values)
      : overriddenValue(name, OPTIONS[name as OptionName], values);
  });
}

function overriddenValue(name: string, { schema }: Option, values: string[]): string[] {
  const meaning = (value: string): string => JSON.stringify(read(schema, value)) ?? value;
  const last = values.at(-1) ?? '';
  const lost = values.filter((value) => meaning(value) !== meaning(last));
  if (lost.length === 0) return [];
  const isQuotable = !FREE_TEXT.includes(schema) && values.every((value) => read(schema, value) !== undefined);
  const effect = isQuotable
    ? `${oneLine(last, 60)} overrides ${oneLine(lost.join(' and '), 120)}`
    : 'the last value overrides the earlier';
  const step = schema === jsonObject ? ' To send all the fields, put them in one object.' : '';
  return [`--${name} is given more than once, so ${effect}.${step}`];
}

function overriddenEntries(flag: string, entries: string[]): string[] {
  const values = new Map<string, Set<string>>();
  for (const entry of entries) {
    const name = ENTRY_NAMES[flag]?.(entry);
    if (name !== undefined) values.set(name, (values.get(name) ?? new Set<string>()).add(entry.slice(name.length)));
  }
  return [...values]
    .filter(([, given]) => given.size > 1)
    .map(([name]) => `--${flag} sets ${oneLine(name, 60)} more than once, so the last value overrides the earlier.`);
}

/** The parser keeps only the last state of a switch, so the earlier ones are read from the words as typed. */
function overriddenSwitch(name: string, argv: readonly string[]): string[] {
  const typed = argv.includes('--') ? argv.slice(0, argv.indexOf('--')) : argv;
  const states = typed.flatMap((word, index) => {
    if (word === `--${name}`) return typed[index + 1] !== 'false';
    return word.startsWith(`--${name}=`) ? word === `--${name}=true` : [];
  });
  const last = states.at(-1);
  return states.includes(!last) ? [`--${name} is given more than once, so ${last} overrides ${!last}.`] : [];
}

function headerName(entry: string): string | undefined {
  return /^[^:=\s]+(?=\s*[:=])/.exec(entry)?.[0].toLowerCase();
}
