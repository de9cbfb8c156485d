import { UsageError } from '../util/errors.js';
import { read, type Schema, text, textList } from '../util/schemas.js';
import { didYouMean } from '../util/suggest.js';
import { oneLine } from '../util/text.js';
import { inapplicableTo } from './api-options.js';
import { GRID_FLAGS, OPTIONS, type OptionName, type Settings } from './options.js';

/** A malformed value of one of these is not echoed. */
const MAY_HOLD_SECRETS = ['command', 'launcher', 'env', 'url', 'header', 'header-env', 'extra-body'];

const KEYS = new Map<string, { schema: Schema }>(
  Object.entries({ ...OPTIONS, command: { schema: textList }, description: { schema: text } }),
);

/** Validates the flags (`file` is null) or a preset against the table of options. */
export function parseSettings(raw: Record<string, unknown>, file: string | null): Settings {
  const settings: Record<string, unknown> = {};
  for (const [key, value] of Object.entries(raw)) {
    const schema = KEYS.get(key)?.schema;
    if (schema === undefined) {
      const hint = didYouMean(key.replace(/^-+/, ''), [...KEYS.keys()]);
      throw new UsageError(
        `${file} has an unknown key, "${oneLine(key)}".${hint}\nIts keys are the long flags in: benchtop run --help`,
      );
    }
    const parsed = read(schema, value);
    if (parsed === undefined) {
      const given = MAY_HOLD_SECRETS.includes(key) ? '' : `, not ${oneLine(JSON.stringify(value) ?? 'nothing', 80)}`;
      throw new UsageError(`${file === null ? `--${key}` : `In ${file}, "${key}"`} takes ${schema.expected}${given}.`);
    }
    settings[key] = parsed;
  }
  return settings;
}

const FOR_A_REPLAY: OptionName[] = ['replay', 'replay-speed', 'timestamp-unit'];
const FOR_A_FILE: OptionName[] = ['dataset', 'column', 'encoding', 'block-size', 'shuffle', ...FOR_A_REPLAY];

/** Setting an option drops these alternatives to it from earlier layers. */
const DISPLACES: Partial<Record<OptionName, OptionName[]>> = {
  slurm: ['salloc', 'hosts'],
  salloc: ['slurm', 'hosts'],
  hosts: ['slurm', 'salloc'],
  rate: ['sweep', 'find-max', 'ramp', 'burst', ...FOR_A_REPLAY],
  arrival: ['burstiness'],
  burst: ['rate', 'arrival', 'burstiness', ...FOR_A_REPLAY],
  replay: ['rate', 'arrival', 'burstiness', 'burst', 'shuffle', 'repeat', 'output-tokens', 'samples'],
  sweep: ['find-max', 'ramp', 'concurrency', 'rate', 'burst', ...FOR_A_REPLAY],
  'find-max': ['sweep', 'ramp', 'concurrency', 'rate', 'burst', ...FOR_A_REPLAY],
  ramp: ['sweep', 'find-max', 'concurrency', 'rate', 'burst', 'min-samples', ...FOR_A_REPLAY],
  samples: ['duration', 'min-duration', 'min-samples', 'repeat'],
  duration: ['samples', 'min-duration', 'max-duration', 'repeat'],
  'min-duration': ['samples', 'duration', 'repeat'],
  'min-samples': ['samples', 'repeat'],
  repeat: ['samples', 'duration', 'min-duration', 'min-samples'],
  'max-tokens': ['output-tokens'],
  'output-tokens': ['max-tokens'],
  dataset: ['input-tokens', 'prefix-tokens'],
  'input-tokens': FOR_A_FILE,
  'prefix-tokens': FOR_A_FILE,
};

/** Merges settings so that a later layer wins. Variables, headers and body fields add up. */
export function mergeSettings(layers: readonly Settings[]): Settings {
  let merged: Settings = {};
  for (const layer of layers) {
    const below = { ...merged };
    for (const [key, value] of Object.entries(layer)) {
      for (const rival of (value !== false && DISPLACES[key as OptionName]) || []) delete below[rival];
    }
    for (const name of GRID_FLAGS)
      if (layer.grid?.some((entry) => entry.trim().startsWith(`${name}=`))) delete below[name];
    for (const name of layer.api ? inapplicableTo(layer.api) : []) delete below[name];
    merged = Object.assign({}, below, layer);
    for (const key of ['env', 'header', 'header-env'] as const) {
      if (below[key] && layer[key]) merged[key] = [...below[key], ...layer[key]];
    }
    if (below['extra-body']) merged['extra-body'] = { ...below['extra-body'], ...layer['extra-body'] };
  }
  return merged;
}

/**
 * Applies the words after `--`: if the first starts with a dash they extend the command, else they replace it. No flag of a
 * built-in preset may be repeated, so there one that is given again is taken out.
 */
export function withCommand(settings: Settings, words: readonly string[], isBuiltIn = false): Settings {
  if (words.length === 0) return settings;
  if (!words[0]?.startsWith('-')) return { ...settings, command: [...words] };
  if (settings.command === undefined) {
    throw new UsageError(
      `The words after -- start with ${oneLine(words[0])}, so they extend a preset's command, but there is none.\n` +
        "Name a preset, start them with a program, or put benchtop's own flags before the --.",
    );
  }
  const isGivenAgain = (word = ''): boolean =>
    isBuiltIn && word.startsWith('--') && words.some((each) => each.split('=')[0] === word);
  const kept = settings.command.filter((word, at, all) => !isGivenAgain(word.startsWith('-') ? word : all[at - 1]));
  return { ...settings, command: [...kept, ...words] };
}
