import { wrapWords } from '../../widgets/cells.js';
import { EXAMPLES, GROUPS, SESSION_NOTE } from '../catalog/all.js';
import { type Command, type Example, type Flag, flagsOf } from '../command.js';

const MAX_COLUMNS = 100;
/** A longer label gets a line of its own, so that one cannot squeeze the text of all. */
const MAX_LABEL_LENGTH = 23;
const GAP = 3;

type Row = [label: string, text: string];

export function overview(columns: number = terminalColumns()): string {
  const lists = GROUPS.map(({ title, commands }): [string, Row[]] => [
    title,
    commands.map(({ name, summary }) => [name, summary]),
  ]);
  return [
    'Usage: benchtop <command> [flags]',
    paragraph('The terminal cockpit for work on a GPU box.', columns),
    ...aligned(lists, columns),
    examples(EXAMPLES),
    `${paragraph(SESSION_NOTE, columns)}\nA command's flags and examples: benchtop <command> --help\nThe version: benchtop --version`,
  ].join('\n\n');
}

export function helpFor(command: Command, columns: number = terminalColumns()): string {
  const groups = flagGroups(flagsOf(command));
  const lists = [...groups].map(([group, flags]): [string, Row[]] => [
    group ?? (groups.size > 1 ? 'Other flags' : 'Flags'),
    flags.map(([name, flag]) => [flagLabel(name, flag), flag.help]),
  ]);
  return [
    `Usage: ${usageOf(command)}`,
    paragraph(sentence(command.summary), columns),
    ...(command.takes === '[session]' ? [paragraph(SESSION_NOTE, columns)] : []),
    ...aligned(lists, columns),
    examples(command.examples),
  ].join('\n\n');
}

export function usageOf({ name, takes, flags }: Command): string {
  const [words, rest] = takes.split(/ (?=\[-- )/);
  return ['benchtop', name, words, flags && '[flags]', rest].filter(Boolean).join(' ');
}

export function flagLabel(name: string, { value, alias }: Flag): string {
  return `${alias ? `-${alias}, ` : ''}--${name}${value === null ? '' : ` ${value}`}`;
}

/** In the order in which the groups first appear. */
export function flagGroups(flags: Record<string, Flag>): Map<string | undefined, [string, Flag][]> {
  const groups = new Map<string | undefined, [string, Flag][]>();
  for (const [name, flag] of Object.entries(flags))
    groups.set(flag.group, [...(groups.get(flag.group) ?? []), [name, flag]]);
  return groups;
}

export function sentence(text: string): string {
  return `${text[0]?.toUpperCase()}${text.slice(1)}.`;
}

function aligned(lists: [title: string, rows: Row[]][], columns: number): string[] {
  const lengths = lists.flatMap(([, rows]) => rows.map(([label]) => label.length));
  const indent = 2 + Math.max(...lengths.filter((length) => length <= MAX_LABEL_LENGTH)) + GAP;
  const linesOf = ([label, text]: Row): string[] => {
    const lines = wrapWords(text, columns - indent).map((line) => ' '.repeat(indent) + line);
    const head = `  ${label}`;
    return label.length > MAX_LABEL_LENGTH
      ? [head, ...lines]
      : lines.map((line, index) => (index === 0 ? head + line.slice(head.length) : line));
  };
  return lists.map(([title, rows]) => [`${title}:`, ...rows.flatMap(linesOf)].join('\n'));
}

/** Never wrapped, so that each can be pasted. */
function examples(list: readonly Example[]): string {
  return ['Examples:', ...list.map(([purpose, line]) => `  # ${purpose}\n  ${line}`)].join('\n');
}

function paragraph(text: string, columns: number): string {
  return wrapWords(text, columns).join('\n');
}

function terminalColumns(): number {
  return Math.min(process.stdout.columns || 80, MAX_COLUMNS);
}
