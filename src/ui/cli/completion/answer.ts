import { listPresets } from '../../../engine/plan/presets.js';
import { orNull } from '../../../engine/util/system-files.js';
import { COMMANDS } from '../catalog/all.js';
import { type Completions, type Flag, flagsOf } from '../command.js';
import { sessionNames, workerIds } from './sessions.js';

/** A name with anything else in it is never offered, so that no shell is handed a word that needs quoting. */
const PLAIN = /^[\p{L}\p{N}_][\p{L}\p{N}_.+-]*$/u;

type Choice = [word: string, help?: string];
type Found = Choice[] | 'files' | 'folders';

/**
 * What a shell may offer for the last of these words: `files`, `folders`, or `words` and then a line for each, with
 * its help after a tab. For `--flag=value` they are for the value alone.
 */
export function answer(typed: string[]): string {
  const found = find(typed.slice(0, -1), typed.at(-1) ?? '');
  const lines = typeof found === 'string' ? [found] : ['words', ...found.map((choice) => choice.join('\t'))];
  return `${lines.join('\n')}\n`;
}

function find([name, ...before]: string[], start: string): Found {
  const matching = (choices: Choice[]): Choice[] => choices.filter(([word]) => word.startsWith(start));
  if (name === undefined && start.startsWith('-')) return matching([['--help'], ['--version']]);
  if (name === undefined || (name === 'help' && before.length === 0))
    return matching(COMMANDS.map((each) => [each.name, each.summary]));
  const command = COMMANDS.find((each) => each.name === name);
  if (command === undefined) return [];
  if (before.includes('--')) return command.takesRest ? 'files' : [];
  const flags = new Map(Object.entries(flagsOf(command)).map(([flag, each]) => [`--${flag}`, each]));
  const { words, pending } = read(before, flags);
  if (pending) return offered(pending.offer, start, words);
  const [, flag, value = ''] = /^(--[^=]+)=(.*)/s.exec(start) ?? [];
  if (flag !== undefined) return offered(flags.get(flag)?.offer, value, words);
  if (start.startsWith('-') || words.length >= command.maxWords)
    return matching([...flags].map(([word, { help }]) => [word, help]));
  const found = offered(typeof command.offer === 'function' ? command.offer(words) : command.offer, start, words);
  return typeof found === 'string' ? found : found.filter(([word]) => !words.includes(word));
}

/** Finds the arguments so far, and the flag that awaits its value. The line is unfinished, so nothing is refused. */
function read(typed: string[], flags: Map<string, Flag>): { words: string[]; pending: Flag | null } {
  const words: string[] = [];
  let pending: Flag | null = null;
  for (const word of typed) {
    const flag = flags.get(word);
    if (pending === null && !word.startsWith('-')) words.push(word);
    pending = flag?.value ? flag : null;
  }
  return { words, pending };
}

function offered(offer: Completions | undefined = [], start: string, words: string[]): Found {
  if (offer === 'files' || offer === 'folders') return offer;
  const all = typeof offer === 'string' ? (orNull(() => namesOf(offer, words)) ?? []) : offer;
  const names = [...new Set(all)].filter((name) => PLAIN.test(name) && name.startsWith(start));
  if (names.length > 0 || start === '' || typeof offer !== 'string' || offer === 'workers')
    return names.map((name) => [name]);
  // Text that starts no known name may start a path.
  return offer === 'presets' ? 'files' : 'folders';
}

function namesOf(offer: Exclude<Completions, readonly string[] | 'files' | 'folders'>, words: string[]): string[] {
  if (offer === 'presets') return listPresets().map(({ name }) => name);
  if (offer === 'workers') return workerIds(words[0]);
  return sessionNames((live) => offer === 'sessions' || live === (offer === 'live sessions'));
}
