import { differingWords } from './command-words.js';
import type { Difference } from './comparison.js';
import type { ComparedRun } from './run.js';
import type { Setup } from './settings.js';

/** A setting that is not the same in all runs. A run's value is `null` if it is not set, or not known. */
interface VaryingSetting {
  setting: string;
  values: (string | null)[];
  /** A command also has each run's differing words. */
  words?: (string | null)[];
}

export function differences(a: ComparedRun, b: ComparedRun): Difference[] {
  const sides = ([first = null, second = null]: (string | null)[]): Pick<Difference, 'a' | 'b'> => ({
    a: first,
    b: second,
  });
  return varyingSettings([a, b]).map(({ setting, values, words }) => ({
    setting,
    ...sides(values),
    ...(words && { words: sides(words) }),
  }));
}

/** A setting is compared among the runs that know it. A saved summary knows only a few. */
export function varyingSettings(runs: ComparedRun[]): VaryingSetting[] {
  return [...new Set(runs.flatMap(({ setup }) => Object.keys(setup ?? {})))].flatMap((setting) => {
    const knowing = runs.filter((run) => knowsSetting(run, setting));
    const known = knowing.map(({ setup }) => setup?.[setting] ?? null);
    const texts = known.map((value) => shown(value, known));
    if (new Set(texts).size < 2) return [];
    const byRun = (list: (string | null)[]): (string | null)[] => runs.map((run) => list[knowing.indexOf(run)] ?? null);
    return { setting, values: byRun(texts), ...(setting === 'command' && { words: byRun(differingWords(texts)) }) };
  });
}

export function knowsSetting({ setup, file }: ComparedRun, setting: string): boolean {
  return setup !== null && (file === undefined || setting in setup);
}

function shown(value: Setup[string], all: Setup[string][]): string | null {
  const isShared = (entry: string): boolean => all.every((other) => Array.isArray(other) && other.includes(entry));
  if (Array.isArray(value)) return [...new Set(value)].filter((entry) => !isShared(entry)).join(', ') || null;
  if (typeof value === 'boolean') return value ? 'yes' : all.includes(null) ? null : 'no';
  return value === null ? null : String(value);
}
