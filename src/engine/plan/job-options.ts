import { existsSync } from 'node:fs';
import { parse } from 'node:path';
import { columnKey, columnNamedBy } from '../datasets/columns.js';
import type { TargetKind } from '../protocol/plan.js';
import { placeholdersIn } from '../util/placeholders.js';
import { parseGrid } from './grid-flag.js';
import { conflictError, OptionError } from './option-error.js';
import type { Settings } from './options.js';
import { commandTexts, ownPlaceholders } from './target-kind.js';

/** A placeholder's value is never searched for placeholders, so the shell gets each line as it is. */
const RUN_LINE = ['-c', '{command}'];

/** Whether the samples are the rows of a dataset, a grid or a file of commands. */
export function hasRows({ dataset, grid, commands }: Settings): boolean {
  return dataset !== undefined || commands !== undefined || Boolean(grid?.length);
}

/** Gives `--commands` its command. Lines are mostly written for bash, and dash misreads some, such as `&> log`. */
export function withShell(settings: Settings): Settings {
  if (settings.commands === undefined || settings.command !== undefined) return settings;
  return { ...settings, command: [existsSync('/bin/bash') ? 'bash' : 'sh', ...RUN_LINE] };
}

/** A file of commands names its session better than the shell does. */
export function commandsName({ commands }: Settings): string | null {
  if (commands === undefined) return null;
  return commands === '-' || commands.startsWith('/dev/') ? 'commands' : parse(commands).name;
}

/** Lists the columns from which options take a value for each job. */
export function optionColumns(settings: Settings): string[] {
  return [settings['gpus-per-job'], settings['gpu-memory']].flatMap((value) =>
    typeof value === 'object' ? value.column : [],
  );
}

/** Refuses a grid of jobs or a `--commands` that does not fit the other settings. */
export function checkJobList(settings: Settings, kind: TargetKind): void {
  if (settings.commands !== undefined) checkCommands(settings, kind);
  if (settings.grid?.length) checkGrid(settings);
}

function checkCommands(settings: Settings, kind: TargetKind): void {
  if (kind !== 'command')
    throw new OptionError(['commands'], `--commands runs jobs, and not the ${kind} target. Leave out --target.`);
  const rival = (['dataset', 'grid', 'replay'] as const).find((name) => settings[name]);
  if (rival) throw conflictError(rival, 'commands');
  if (settings.command !== undefined && settings.command.slice(1).join(' ') !== RUN_LINE.join(' '))
    throw new OptionError(
      ['commands'],
      '--commands takes no command after --, because each line is one.\nTo pass each line to a command, use --dataset and {}.',
    );
}

function checkGrid(settings: Settings): void {
  const refuse = (message: string): OptionError => new OptionError(['grid'], message);
  const placeholders = placeholdersIn(commandTexts(settings));
  const own = ownPlaceholders(settings, 'command');
  const columns = [...placeholders.filter((name) => !own.includes(name)), ...optionColumns(settings)];
  const used = columns.map((name) => columnKey(columnNamedBy(name)));
  for (const { name } of parseGrid(settings.grid ?? [])) {
    if (own.includes(name))
      throw refuse(`--grid cannot set {${name}}, which benchtop fills itself.\nUse another name, such as job_${name}.`);
    if (!used.includes(columnKey(name)))
      throw refuse(
        `The command does not use {${name}}, so --grid ${name} would only repeat the same job.\nPut {${name}} into the command, or use --repeat.`,
      );
  }
}
