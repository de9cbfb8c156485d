import { constants, existsSync, statSync } from 'node:fs';
import { basename, resolve } from 'node:path';
import { SHELLS } from '../processes/sigterm-order.js';
import type { Params, Plan, WorkersPlan } from '../protocol/plan.js';
import type { Warning } from '../protocol/report.js';
import { UsageError } from '../util/errors.js';
import { placeholdersIn, usesLine } from '../util/placeholders.js';
import { didYouMean } from '../util/suggest.js';
import { mayAccess } from '../util/system-files.js';
import { oneLine } from '../util/text.js';
import { shellScript } from '../workers/delegation.js';
import { hasRows } from './job-options.js';
import type { Settings } from './options.js';
import { columnsIn, needsShell, scriptAdvice, shellCall } from './shell-advice.js';
import { OWN_PLACEHOLDERS, ownPlaceholders } from './target-kind.js';

const INTERPRETERS = /^(python[\d.]*|node|perl|ruby|Rscript|julia|flock)$/;

/** Checks the workers' command before anything starts. */
export function checkCommand(
  { workers, target, model }: Pick<Plan, 'workers' | 'target' | 'model'>,
  settings: Settings,
  params: Params = {},
): void {
  const urls = target.kind === 'openai' ? target.urls : [];
  if (workers.command === null) {
    if (placeholdersIn(urls).length > 0)
      throw new UsageError("--url has a placeholder, but there is no command to start. Write the server's port.");
    return;
  }
  if (!hasRows(settings) && hasMisplacedGrid(workers.command, params))
    throw new UsageError(
      "--grid stands after --, so it went into the command.\nPut benchtop's own flags before the --.",
    );
  const own = ownPlaceholders(settings, target.kind);
  const used = placeholdersIn([...workers.command, ...(workers.follower_args ?? []), ...Object.values(workers.env)]);
  // Columns are checked as the rows are read.
  const takesColumns = target.kind === 'command' && hasRows(settings);
  checkKnown('The launcher', placeholdersIn(workers.launcher), ['worker', 'gpus', 'gpu_count'], '');
  if (!takesColumns)
    checkKnown(
      'The command',
      used,
      [...own, ...Object.keys(params)],
      ', the names in --grid, and for jobs the columns of --dataset',
    );
  else if (settings.commands === undefined) checkShellScript(workers.command, own);
  if (used.includes('model') && model === null) {
    throw new UsageError(
      `The command needs a model. Name it with --model.${takesColumns ? ' For a column called model, write {row.model}.' : ''}`,
    );
  }
  if (target.kind === 'openai') checkAddresses(urls, used, workers.gpus.length);
  else if (target.kind !== 'command' && !used.includes('socket') && !used.includes('port')) {
    throw new UsageError('benchtop cannot tell where the command listens. Put {socket} or {port} into it.');
  }
}

function hasMisplacedGrid(command: string[], params: Params): boolean {
  const named = command.flatMap((word, at) => (command[at - 1] === '--grid' ? word.split('=', 1) : []));
  return placeholdersIn(command).some((name) => named.includes(name) && !(name in params));
}

function checkKnown(subject: string, used: string[], own: readonly string[], others: string): void {
  const unknown = used.find((name) => !own.includes(name));
  if (unknown === undefined) return;
  const known = own.map((name) => `{${name}}`);
  throw new UsageError(
    `${subject} has an unknown placeholder, {${unknown}}.${didYouMean(`{${unknown}}`, known)}\n` +
      `The known ones: ${known.join(' ')}${others}. For the text {${unknown}} itself, write {{${unknown}}}.`,
  );
}

/** A shell would run a value such as `$(rm x)` if it stood inside its script. */
function checkShellScript(command: string[], own: readonly string[]): void {
  for (const [index, word] of command.entries()) {
    const script = SHELLS.includes(basename(word)) ? shellScript(command.slice(index + 1)) : null;
    if (script === null) continue;
    const columns = columnsIn([script], own);
    if (columns.length === 0) continue;
    throw new UsageError(
      `{${columns[0]}} stands inside the script of ${basename(word)} -c, which would run the jobs' values as code.\n` +
        scriptAdvice(word, script, columns),
    );
  }
}

/** Warns of other programs that run an argument as code. That may be intended, so it is not an error. */
export function scriptWarnings({ workers: { command }, target, data }: Plan, settings: Settings): Warning[] {
  if (command === null || target.kind !== 'command' || data.digest === null) return [];
  return command.flatMap((word, index) => {
    const program = basename(word);
    const rest = command.slice(index + 1);
    const flag = INTERPRETERS.test(program) ? rest.findIndex((each) => /^(-[ce]|--eval|--command)$/.test(each)) : -1;
    const inline = flag >= 0 && (program === 'flock' || rest.slice(0, flag).every((each) => each.startsWith('-')));
    const code = program === 'ssh' ? rest.slice(1) : inline ? rest.slice(flag + 1, flag + 2) : [];
    const [column] = columnsIn(code, ownPlaceholders(settings, 'command'));
    if (column === undefined) return [];
    const message = `{${column}} stands inside code that ${program} runs, so a quote in a value breaks it or runs as code. Pass it as an argument of its own, or through --env.`;
    return { code: 'value_in_script', message };
  });
}

function checkAddresses(urls: string[], used: string[], workers: number): void {
  if (!used.includes('port') && urls.length === 0) {
    throw new UsageError('benchtop cannot tell where the command listens. Put {port} into it, or give --url.');
  }
  if (urls.every((url) => url.includes('{port}')) ? urls.length > 1 : new Set(urls).size !== workers) {
    throw new UsageError(
      'Each worker needs an address of its own. Put {port} into the command and leave out --url, or give one --url for each.',
    );
  }
}

export function checkProgram({ command, cwd, env }: Pick<WorkersPlan, 'command' | 'cwd' | 'env'>): void {
  if (!command?.length) return;
  const program = command[0] ?? '';
  if (!/[\s|]/.test(program) && (placeholdersIn([program]).length > 0 || usesLine([program]))) return;
  const folders = program.includes('/') ? ['.'] : (env.PATH ?? process.env.PATH ?? '/usr/bin:/bin').split(':');
  const files = folders
    .map((folder) => resolve(cwd, folder, program))
    .filter((path) => existsSync(path) && statSync(path).isFile());
  if (files.some((path) => mayAccess(path, constants.X_OK))) return;
  const name = oneLine(program);
  if (files.length > 0)
    throw new UsageError(`${files[0]} is not executable.\nRun chmod +x on it, or put its interpreter first.`);
  if (/^\w+=\S*$/.test(program))
    throw new UsageError(
      `The command "${name}" was not found.\nTo set a variable, start the command with env: env ${name} …`,
    );
  if (needsShell(program)) {
    const call = shellCall('sh', program, columnsIn([program], Object.values(OWN_PLACEHOLDERS).flat()));
    throw new UsageError(
      `The command "${name}" was not found.\nCommands pass through no shell, so call one: ${oneLine(call, 2000)}`,
    );
  }
  if (/\s/.test(program))
    throw new UsageError(
      `The command "${name}" was not found.\nCommands pass through no shell: remove the quotes around it.`,
    );
  if (program.includes('/'))
    throw new UsageError(`The command ${name} was not found in ${cwd}.\nCheck its path, or set --cwd.`);
  throw new UsageError(
    `The command "${name}" was not found on PATH.\nInstall it, activate the environment that has it, or give its full path.`,
  );
}
