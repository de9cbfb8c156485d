import { UsageError } from '../../engine/util/errors.js';
import { oneLine } from '../../engine/util/text.js';

/** The words and flags of one invocation. Flags that were left out are absent. */
export interface Args {
  /** The words after the command's name. */
  words: string[];
  flags: Record<string, unknown>;
  /** The words after `--`. */
  rest: string[];
}

/** What the shell's completion offers for a word: these choices, or things of this kind. */
export type Completions =
  readonly string[] | 'files' | 'folders' | 'presets' | 'sessions' | 'live sessions' | 'ended sessions' | 'workers';

export interface Flag {
  /** The help shows this after the flag. A switch has none. */
  value: string | null;
  help: string;
  group?: string;
  alias?: string;
  offer?: Completions;
}

export type Example = [purpose: string, line: string];

/** Parsing, the help, completion and the reference all come from this. */
export interface Command {
  name: string;
  /** The positional arguments, as the help shows them. */
  takes: string;
  maxWords: number;
  /** Whether the command takes words after `--`. */
  takesRest?: boolean;
  /** The completions for the next argument, which may depend on the earlier ones. */
  offer?: Completions | ((words: string[]) => Completions);
  summary: string;
  flags?: Record<string, Flag>;
  examples: [Example, ...Example[]];
  /** Loads the command's code, and returns the exit code. */
  run(args: Args): Promise<number>;
}

export function textFlag(value: string, help: string, offer?: Completions): Flag {
  return { value, help, offer };
}

export function switchFlag(help: string): Flag {
  return { value: null, help };
}

/** Returns a command's flags, including `--help`. */
export function flagsOf({ flags }: Command): Record<string, Flag> {
  return { ...flags, help: { ...switchFlag('show this help'), alias: 'h' } };
}

/** The values of a flag that may be given several times. */
export function textsOf({ flags }: Args, name: string): string[] {
  return [flags[name] ?? []].flat().map(String);
}

export function textOf(args: Args, name: string): string | undefined {
  const [value, another] = textsOf(args, name);
  if (another !== undefined) throw new UsageError(`--${name} takes one value here. Give it once.`);
  return value;
}

/** Refuses a command line that has more than one of these flags. */
export function refuseTogether({ flags }: Args, ...names: string[]): void {
  const [first, second] = names.filter((name) => flags[name] !== undefined && flags[name] !== false);
  if (second !== undefined)
    throw new UsageError(`--${first} and --${second} do not go together. Leave out one of them.`);
}

/** The ids in a flag that may be given several times, each time as a list such as `3,7`. */
export function idsOf(args: Args, name: string): number[] {
  const texts = textsOf(args, name).flatMap((each) => each.split(','));
  const wrong = texts.find((text) => !/^#?\d{1,15}$/.test(text.trim()));
  if (wrong !== undefined) throw new UsageError(`--${name} takes an id such as 17, not "${oneLine(wrong, 40)}".`);
  return [...new Set(texts.map((text) => Number(text.replace('#', ''))))];
}
