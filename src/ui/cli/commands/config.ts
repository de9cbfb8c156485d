import { columnKey } from '../../../engine/datasets/columns.js';
import { REPEATABLE } from '../../../engine/plan/options.js';
import { EXIT, UsageError } from '../../../engine/util/errors.js';
import { didYouMean } from '../../../engine/util/suggest.js';
import { oneLine } from '../../../engine/util/text.js';
import { CONFIG_VERBS } from '../catalog/words.js';
import type { Args } from '../command.js';
import { parseDefault, savedDefaults } from '../config-defaults.js';
import { changeSaved, configPath, readSaved, type Saved } from '../config-file.js';
import { print, printExactly } from '../output/print.js';
import { labelled } from '../output/table.js';
import { CONFIG_KEYS, isPreference, PREFERENCES, parsePreference } from '../preferences.js';

interface Verb {
  takes: string;
  /** The least and the most arguments that the verb takes. */
  words: [number, number];
  run(key: string, values: string[]): number | Promise<number>;
}

const VERBS: Record<(typeof CONFIG_VERBS)[number], Verb> = {
  list: { takes: '', words: [0, 0], run: list },
  get: { takes: ' KEY', words: [1, 1], run: get },
  set: { takes: ' KEY VALUE', words: [2, Number.POSITIVE_INFINITY], run: set },
  unset: { takes: ' KEY', words: [1, 1], run: unset },
  path: { takes: '', words: [0, 0], run: path },
};

export async function config({ words, rest }: Args): Promise<number> {
  const [name = 'list', ...others] = [...words, ...rest];
  const known = CONFIG_VERBS.find((each) => each === name);
  if (known === undefined)
    throw new UsageError(`benchtop config takes one of ${CONFIG_VERBS.join(', ')}, not "${oneLine(name, 40)}".`);
  const verb = VERBS[known];
  if (others.length < verb.words[0] || others.length > verb.words[1])
    throw new UsageError(`Write it as: benchtop config ${name}${verb.takes}`);
  return verb.run(others[0] ?? '', others.slice(1));
}

async function list(): Promise<number> {
  const saved = await readChecked();
  const preferences = Object.entries(PREFERENCES).map(([key, { choices, help }]) => [
    key,
    textsOf(saved[key] ?? choices[0]).join(),
    `${choices.join('|')}; ${help}`,
  ]);
  const defaults = CONFIG_KEYS.filter((key) => !isPreference(key) && key in saved).flatMap((key) =>
    textsOf(saved[key]).map((text) => [key, text]),
  );
  print(labelled(preferences));
  print(
    defaults.length === 0
      ? '\nAny flag of run can have a default, such as: benchtop config set gpus free'
      : `\nDefaults for run:\n${labelled(defaults)}`,
  );
  return EXIT.ok;
}

async function get(written: string): Promise<number> {
  const key = keyOf(written);
  const value = (await readChecked())[key] ?? (isPreference(key) ? PREFERENCES[key].choices[0] : undefined);
  if (value === undefined) return EXIT.failed;
  printExactly(textsOf(value).join('\n'));
  return EXIT.ok;
}

async function set(written: string, values: string[]): Promise<number> {
  const key = keyOf(written);
  if (values.length > 1 && !REPEATABLE.includes(key))
    throw new UsageError(`${key} takes one value. If it has spaces, put it in quotes.`);
  const typed = values.length > 1 ? values : values[0];
  if (!isPreference(key)) parseDefault(key, typed, null);
  const value = isPreference(key) ? parsePreference(key, typed, null) : typed;
  await changeSaved((saved) => ({ ...saved, [key]: value }));
  return EXIT.ok;
}

/** `unset` also removes an unknown key. */
async function unset(written: string): Promise<number> {
  const saved = await readSaved();
  const key = Object.hasOwn(saved, written) ? written : keyOf(written);
  if (Object.hasOwn(saved, key)) await changeSaved(({ [key]: _removed, ...others }) => others);
  return EXIT.ok;
}

function path(): number {
  printExactly(configPath());
  return EXIT.ok;
}

async function readChecked(): Promise<Saved> {
  const saved = await readSaved();
  savedDefaults(saved);
  return saved;
}

function keyOf(written: string): string {
  const key = CONFIG_KEYS.find((each) => columnKey(each) === columnKey(written.replace(/^color$/i, 'colour')));
  if (key !== undefined) return key;
  throw new UsageError(
    `There is no key "${oneLine(written, 40)}".${didYouMean(written, CONFIG_KEYS)}\nThe keys are ${Object.keys(PREFERENCES).join(', ')} and the long flags in: benchtop run --help`,
  );
}

function textsOf(value: unknown): string[] {
  return [value].flat().map((each) => (typeof each === 'string' ? each : JSON.stringify(each)));
}
