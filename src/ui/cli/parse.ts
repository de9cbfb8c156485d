import { readFileSync } from 'node:fs';
import yargs, { type Argv, type Options } from 'yargs';
import { UsageError } from '../../engine/util/errors.js';
import { packageFile } from '../../engine/util/package-files.js';
import { didYouMean } from '../../engine/util/suggest.js';
import { oneLine } from '../../engine/util/text.js';
import { COMMANDS } from './catalog/all.js';
import { type Args, type Command, flagsOf } from './command.js';

/** Finds the command and its arguments, or returns the text that was asked for instead: the help or the version. */
export async function parse(argv: string[]): Promise<{ command: Command; args: Args } | string> {
  const [name, ...others] = argv[0] === 'help' ? [...argv.slice(1, 2), '--help'] : argv;
  if (name === '--version' || name === '-v')
    return JSON.parse(readFileSync(packageFile('package.json'), 'utf8')).version;
  if (name === undefined || name === '--help' || name === '-h') return (await import('./output/help.js')).overview();
  const command = COMMANDS.find((each) => each.name === name);
  if (command === undefined) {
    const hint = didYouMean(
      name,
      COMMANDS.map((each) => each.name),
    );
    throw new UsageError(`There is no command "${oneLine(name)}".${hint}\nList them: benchtop --help`);
  }
  const { _: words, $0: _script, '--': rest = [], help, h: _h, ...flags } = await parserFor(command, others).parse();
  if (help) return (await import('./output/help.js')).helpFor(command);
  const args = { words: words.map(String), flags, rest: [rest].flat().map(String) };
  check(command, args);
  return { command, args };
}

function parserFor(command: Command, argv: string[]): Argv {
  const options = Object.entries(flagsOf(command)).map(([name, { value, alias = [] }]): [string, Options] => [
    name,
    value === null ? { type: 'boolean', alias } : { type: 'string', requiresArg: true, alias },
  ]);
  return (
    yargs(argv)
      .detectLocale(false)
      .help(false)
      .version(false)
      // Every value stays the text that was typed: the table of options decides what it means.
      .parserConfiguration({
        'boolean-negation': false,
        'camel-case-expansion': false,
        'dot-notation': false,
        'parse-numbers': false,
        'parse-positional-numbers': false,
        'populate--': true,
        'strip-aliased': true,
      })
      .options(Object.fromEntries(options))
      .fail((message) => {
        const flag = /following: (.*)/.exec(message)?.[1];
        throw new UsageError(`${flag ? `--${flag} needs a value` : message}.\nSee: benchtop ${command.name} --help`);
      })
  );
}

function check({ name, flags: known = {}, maxWords, takesRest }: Command, { words, flags, rest }: Args): void {
  const unknown = Object.keys(flags).find((flag) => !Object.hasOwn(known, flag));
  if (unknown !== undefined) {
    const hint =
      didYouMean(unknown, Object.keys(known), '--') || (takesRest ? ' Flags for the workers go after --.' : '');
    throw new UsageError(
      `benchtop ${name} has no flag ${unknown.length === 1 ? '-' : '--'}${oneLine(unknown)}.${hint}\nSee: benchtop ${name} --help`,
    );
  }
  const extra = words[maxWords] ?? (takesRest ? undefined : rest[0]);
  if (extra !== undefined) {
    const hint = /^w\d+$/.test(extra) && 'worker' in known ? ` For a worker, write --worker ${extra}.` : '';
    throw new UsageError(`benchtop ${name} did not expect "${oneLine(extra)}".${hint}\nSee: benchtop ${name} --help`);
  }
}
