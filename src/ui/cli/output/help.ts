import type { Argv } from 'yargs';
import { capitalized } from '../../../engine/util/text.js';
import { EXAMPLES, GROUPS, SESSION_NOTE } from '../catalog/all.js';
import { type Command, type Example, type Flag, flagsOf } from '../command.js';

/** The examples fit the lower width, so yargs never wraps one and each can be pasted. */
const COLUMNS = { least: 80, most: 100 };
/** A longer label gets a line of its own, so that it does not narrow the text of all the others. */
const MAX_LABEL_LENGTH = 23;

type Row = [label: string, text: string];

/** Gives yargs the content of `benchtop --help`. */
export function describeProgram(parser: Argv): Argv {
  const sections = GROUPS.map(({ title, commands }) =>
    section(
      title,
      commands.map(({ name, summary }) => [name, summary]),
    ),
  );
  const more = "A command's flags and examples: benchtop <command> --help\nThe version: benchtop --version";
  return parser
    .wrap(columns())
    .usage('Usage: $0 <command> [flags]\n\nThe terminal cockpit for work on a GPU machine.')
    .epilogue([...sections, examples(EXAMPLES), `${SESSION_NOTE}\n${more}`].join('\n\n'));
}

/** Gives yargs a command's help below the usage line. Its own table of options cannot show a value, as in `--rate R`. */
export function describeCommand(parser: Argv, command: Command): Argv {
  const groups = flagGroups(flagsOf(command));
  const sections = [...groups].map(([group, flags]) =>
    section(
      group ?? (groups.size > 1 ? 'Other flags' : 'Flags'),
      flags.map(([name, flag]) => [flagLabel(name, flag), flag.help]),
    ),
  );
  const note = command.takes === '[session]' ? [SESSION_NOTE] : [];
  return parser
    .wrap(columns())
    .usage([sentence(command.summary), ...note].join('\n\n'))
    .epilogue([...sections, examples(command.examples)].join('\n\n'));
}

export function usageOf({ name, takes, flags }: Command): string {
  const [words, rest] = takes.split(/ (?=\[-- )/);
  return ['benchtop', name, words, flags && '[flags]', rest].filter(Boolean).join(' ');
}

export function flagLabel(name: string, { value, alias }: Flag): string {
  return `${alias ? `-${alias}, ` : ''}--${name}${value === null ? '' : ` ${value}`}`;
}

/** Groups the flags, in the order in which the groups first appear. */
export function flagGroups(flags: Record<string, Flag>): Map<string | undefined, [string, Flag][]> {
  const groups = new Map<string | undefined, [string, Flag][]>();
  for (const [name, flag] of Object.entries(flags))
    groups.set(flag.group, [...(groups.get(flag.group) ?? []), [name, flag]]);
  return groups;
}

export function sentence(text: string): string {
  return `${capitalized(text)}.`;
}

/** yargs aligns and wraps the columns between tabs. */
function section(title: string, rows: Row[]): string {
  const lines = rows.map(([label, text]) => `  ${label}${label.length > MAX_LABEL_LENGTH ? '\n' : ''}\t   ${text}`);
  return [`${title}:`, ...lines].join('\n');
}

function examples(list: readonly Example[]): string {
  return ['Examples:', ...list.map(([purpose, line]) => `  # ${purpose}\n  ${line}`)].join('\n');
}

function columns(): number {
  return Math.min(Math.max(process.stdout.columns || 0, COLUMNS.least), COLUMNS.most);
}
