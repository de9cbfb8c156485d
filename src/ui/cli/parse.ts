import yargs, { type Argv, type Options } from 'yargs';
import { UsageError } from '../../engine/util/errors.js';
import { packageVersion } from '../../engine/util/package-files.js';
import { didYouMean } from '../../engine/util/suggest.js';
import { oneLine } from '../../engine/util/text.js';
import { COMMANDS } from './catalog/all.js';
import { type Args, type Command, flagsOf } from './command.js';
import { otherToolHint } from './other-tools.js';
import { describeCommand, describeProgram, usageOf } from './output/help.js';

type Parsed = { _: (string | number)[]; [flag: string]: unknown };

/** Finds the command and its arguments, or returns the text that was asked for instead: the help or the version. */
export async function parse(argv: string[]): Promise<{ command: Command; args: Args } | string> {
  let command: Command | undefined;
  let output = '';
  const keep = (text: string): void => {
    output ||= text;
  };
  const parser = yargs()
    .scriptName('benchtop')
    .detectLocale(false)
    .updateStrings({ 'Not enough arguments following: %s': '--%s needs a value' })
    // Every value stays the text that was typed, and the table of options decides what it means.
    .parserConfiguration({
      'boolean-negation': false,
      'camel-case-expansion': false,
      'dot-notation': false,
      'parse-numbers': false,
      'parse-positional-numbers': false,
      'populate--': true,
      'strip-aliased': true,
    })
    // yargs's built-in switch would also take a last word `help`, which may be the name of a session.
    .help(false)
    .version(packageVersion())
    .alias('version', 'v')
    .hide('version')
    .option('help', { type: 'boolean', alias: 'h', hidden: true, skipValidation: true })
    .strictOptions()
    .demandCommand()
    .strictCommands()
    .fail((message, error) => {
      if (command === undefined) throw unknownCommand(argv[0] ?? '');
      // yargs calls this again with what it has thrown.
      if (error instanceof UsageError) throw error;
      const flags = parser.parsed && !error ? argsOf(parser.parsed.argv).flags : {};
      if (message === '--salloc needs a value')
        throw new UsageError(
          "--salloc takes the arguments of salloc as one word.\nWrite them with = and quotes: --salloc='-N 2 --gpus-per-node 8'",
        );
      throw new UsageError(`${unknownFlag(command, flags) ?? `${message}.`}\nSee: benchtop ${command.name} --help`);
    });
  // yargs lays out whatever help it has at every run, which is slow, so it gets the text only when help is asked for.
  for (const each of COMMANDS) {
    parser.command(
      each.name,
      false,
      (builder) => {
        command = each;
        return declare(builder, each);
      },
      ({ help }) => void (help && describeCommand(parser, each).showHelp(keep)),
    );
  }
  const typed = argv.length === 0 || argv[0] === 'help' ? [...argv.slice(1, 2), '--help'] : argv;
  const parsed = await parser.parseAsync(typed, {}, (_error, _parsed, text) => keep(text));
  if (command === undefined && parsed._.length > 0) throw unknownCommand(String(parsed._[0]));
  if (command === undefined) return output || describeProgram(parser).getHelp();
  return output || { command, args: argsOf(parsed) };
}

function declare(builder: Argv, command: Command): Argv {
  const options = Object.entries(flagsOf(command)).map(([name, { value, alias = [] }]): [string, Options] => [
    name,
    { alias, hidden: true, ...(value === null ? { type: 'boolean' } : { type: 'string', requiresArg: true }) },
  ]);
  return builder
    .usage(`Usage: ${usageOf(command)}\n`)
    .version(false)
    .options(Object.fromEntries(options))
    .strictCommands(false)
    .check((parsed) => parsed.help || (extraWord(command, argsOf(parsed)) ?? true));
}

function argsOf({ _: words, $0: _script, '--': rest = [], help: _help, h: _h, ...flags }: Parsed): Args {
  return { words: words.slice(1).map(String), flags, rest: [rest].flat().map(String) };
}

function unknownCommand(name: string): UsageError {
  const names = COMMANDS.map((each) => each.name);
  return new UsageError(
    `There is no command "${oneLine(name)}".${didYouMean(name, names)}\nList them: benchtop --help`,
  );
}

/** Explains a flag that yargs has refused, with the flag that was probably meant. */
function unknownFlag({ name, flags: known = {}, takesRest }: Command, flags: Args['flags']): string | undefined {
  const flag = Object.keys(flags).find((each) => !Object.hasOwn(known, each));
  if (flag === undefined) return undefined;
  const names = Object.keys(known);
  const hint =
    otherToolHint(flag, names) ||
    didYouMean(flag, names, '--') ||
    (takesRest ? ' The command and its own flags go after --.' : '');
  return `benchtop ${name} has no flag ${flag.length === 1 ? '-' : '--'}${oneLine(flag)}.${hint}`;
}

function extraWord({ name, flags = {}, maxWords, takesRest }: Command, { words, rest }: Args): string | undefined {
  const extra = words[maxWords] ?? (takesRest ? undefined : rest[0]);
  if (extra === undefined) return undefined;
  const hint =
    /^w\d+$/.test(extra) && 'worker' in flags
      ? `. For a worker, write --worker ${extra}`
      : takesRest
        ? '. A command goes after --'
        : '';
  return `benchtop ${name} did not expect "${oneLine(extra)}"${hint}`;
}
