import type { OptionName } from '../../../engine/plan/options.js';
import { type Command, type Completions, textFlag } from '../command.js';
import { nodeFlags } from '../nodes/flags.js';
import { CONFIG_KEYS, isPreference, PREFERENCES } from '../preferences.js';
import { FORCE, optionOffer } from './flags.js';
import { CONFIG_VERBS, SHELLS } from './words.js';

export const HOUSEKEEPING: Command[] = [
  {
    name: 'presets',
    takes: '[name]',
    maxWords: 1,
    offer: 'presets',
    summary: 'list the presets, or print one',
    examples: [
      ['List them', 'benchtop presets'],
      ['Copy one to start your own', 'benchtop presets vllm > mine.yaml'],
    ],
    run: async (args) => (await import('../commands/presets.js')).presets(args),
  },
  {
    name: 'config',
    takes: `[${CONFIG_VERBS.join('|')}] [key] [value..]`,
    maxWords: Number.POSITIVE_INFINITY,
    takesRest: true,
    offer: configOffer,
    summary: "show or save preferences, and defaults for run's flags",
    examples: [
      ['List the current settings', 'benchtop config list'],
      ['Suit a light terminal', 'benchtop config set theme light'],
      ['Give a flag of run a default', 'benchtop config set gpus free'],
      ['Print it', 'benchtop config get gpus'],
      ['Remove it', 'benchtop config unset gpus'],
      ['Find the file', 'benchtop config path'],
    ],
    run: async (args) => (await import('../commands/config.js')).config(args),
  },
  {
    name: 'doctor',
    takes: '',
    maxWords: 0,
    summary: 'check this machine, and say how to fix what does not work',
    flags: nodeFlags('also check'),
    examples: [
      ['Check a new machine', 'benchtop doctor'],
      ['Check the nodes of an allocation', 'benchtop doctor --slurm'],
    ],
    run: async (args) => (await import('../commands/doctor.js')).doctor(args),
  },
  {
    name: 'rm',
    takes: '[session..]',
    maxWords: Number.POSITIVE_INFINITY,
    offer: 'ended sessions',
    summary: 'delete ended sessions',
    flags: {
      'older-than': textFlag('TIME', 'delete every session that ended longer ago than this, such as 7d'),
      force: FORCE,
    },
    examples: [
      ['Delete two sessions', 'benchtop rm eval-7f3a demo-09c1'],
      ['Delete those that ended over a week ago', 'benchtop rm --older-than 7d'],
    ],
    run: async (args) => (await import('../commands/rm.js')).rm(args),
  },
  {
    name: 'completion',
    takes: `[${SHELLS.join('|')}]`,
    maxWords: 1,
    offer: SHELLS,
    summary: "print the script for a shell's Tab completion",
    examples: [
      ['In ~/.bashrc', 'eval "$(benchtop completion bash)"'],
      ['In ~/.zshrc', 'eval "$(benchtop completion zsh)"'],
      ['In ~/.config/fish/config.fish', 'benchtop completion fish | source'],
    ],
    run: async (args) => (await import('../completion/scripts.js')).completion(args),
  },
];

function configOffer([verb, key, value]: string[]): Completions {
  if (verb === undefined) return CONFIG_VERBS;
  if (key === undefined) return ['get', 'set', 'unset'].includes(verb) ? CONFIG_KEYS : [];
  if (verb !== 'set' || value !== undefined || !CONFIG_KEYS.includes(key)) return [];
  return isPreference(key) ? PREFERENCES[key].choices.map(String) : optionOffer(key as OptionName);
}
