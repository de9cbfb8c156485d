import { columnKey, columnNamedBy } from '../datasets/columns.js';
import type { TargetKind } from '../protocol/plan.js';
import { UsageError } from '../util/errors.js';
import { placeholdersIn } from '../util/placeholders.js';
import { commandOf, GROUP_PLACEHOLDERS } from './cluster-options.js';
import { refuseJobOutput } from './job-output.js';
import { OptionError } from './option-error.js';
import { type OptionName, POOL_FLAGS, type Settings } from './options.js';

const SHARED = ['worker', 'gpus', 'gpu_count', 'model', 'iteration_address'];

/** The placeholders that benchtop fills for each kind of target. */
export const OWN_PLACEHOLDERS: Record<TargetKind, readonly string[]> = {
  openai: ['port', 'total_gpu_count', ...SHARED],
  command: ['sample', 'port', ...SHARED],
  socket: ['socket', 'port', ...SHARED],
  torchserve: ['socket', 'port', ...SHARED],
  custom: [],
};

const OPENAI_ONLY: OptionName[] = [
  'multi-turn',
  'turns',
  'think-time',
  'url',
  'metrics-url',
  'api',
  'api-key-env',
  'header',
  'header-env',
  'extra-body',
  'max-tokens',
  'ignore-eos',
  'no-stream',
  'batch-size',
  'images',
  'image-size',
  'block-size',
  'output-tokens',
];
const RESIDENT_ONLY: OptionName[] = [
  'ready-line',
  'ready-timeout',
  'restarts',
  'input-tokens',
  'prefix-tokens',
  'tokenizer',
  'column',
];
const FOR_OWN_WORKERS: OptionName[] = [
  'gpus',
  'cwd',
  'env',
  'ready-line',
  'launcher',
  'restarts',
  'grace',
  'on-fail',
  'nodes-per-worker',
];

/** The options that would do nothing with each kind of target. */
const INAPPLICABLE: Record<TargetKind, OptionName[]> = {
  openai: ['handler'],
  command: [...OPENAI_ONLY, ...RESIDENT_ONLY, 'handler', 'group-by', 'rank', 'gpu-price'],
  socket: [...OPENAI_ONLY, 'handler'],
  torchserve: OPENAI_ONLY,
  custom: [...OPENAI_ONLY, ...FOR_OWN_WORKERS, 'handler', 'target'],
};

/** Returns the placeholders that benchtop fills in this session. */
export function ownPlaceholders(settings: Settings, kind: TargetKind): string[] {
  return [...OWN_PLACEHOLDERS[kind], ...(settings['nodes-per-worker'] === undefined ? [] : GROUP_PLACEHOLDERS)];
}

/** Lists the settings that may hold placeholders. */
export function commandTexts(settings: Settings): string[] {
  return [...(commandOf(settings) ?? []), ...(settings.env ?? [])];
}

/** Whether `--grid` fills this placeholder. */
export function isGridName({ grid = [] }: Settings, placeholder: string): boolean {
  const key = columnKey(columnNamedBy(placeholder));
  return grid.some((entry) => columnKey(entry.split('=', 1)[0] ?? '') === key);
}

/** Whether the command names a column that only a dataset can fill. */
export function usesColumns(settings: Settings): boolean {
  const own = [...Object.values(OWN_PLACEHOLDERS).flat(), ...ownPlaceholders(settings, 'command')];
  return placeholdersIn(commandTexts(settings)).some((name) => !own.includes(name) && !isGridName(settings, name));
}

/** Returns the target that `--target` names, or else the one that the command's placeholders imply. */
export function targetKind(settings: Settings): TargetKind {
  if (settings.target !== undefined) return settings.target;
  const used = placeholdersIn(commandTexts(settings));
  if (settings.commands !== undefined || (settings.dataset !== undefined && usesColumns(settings))) return 'command';
  if (settings.url?.length || used.includes('port')) return 'openai';
  return used.includes('socket') ? 'socket' : 'command';
}

/** Refuses settings that name no work, and options that the target would ignore. */
export function checkTargetOptions(settings: Settings, kind: TargetKind): void {
  const given = (names: readonly OptionName[]): OptionName | undefined =>
    names.find((name) => settings[name] !== undefined && settings[name] !== false);
  const ownWorkers = settings.command !== undefined || settings.commands !== undefined;
  if (!ownWorkers && kind !== 'custom' && !(kind === 'openai' && settings.url?.length)) {
    throw new UsageError(
      'There is nothing to run. Name a preset, a server or a command:\n' +
        '  benchtop run vllm --model Qwen/Qwen3-8B\n  benchtop run --url http://localhost:8000\n' +
        '  benchtop run --dataset jobs.csv -- python job.py {x}',
    );
  }
  const unused = ownWorkers || kind === 'custom' ? undefined : given(['workers', ...FOR_OWN_WORKERS]);
  if (unused)
    throw new OptionError(
      [unused, 'url'],
      `--${unused} is for workers that benchtop starts, and --url names a server that already runs. Leave it out.`,
    );
  if (kind !== 'command') refuseJobOutput(settings);
  const forJobs = kind === 'command' ? undefined : given(POOL_FLAGS);
  if (forJobs)
    throw new OptionError([forJobs], `--${forJobs} is for jobs, and this session starts servers.\nLeave it out.`);
  const inapplicable = given(INAPPLICABLE[kind]);
  if (inapplicable === undefined) return;
  const why =
    kind === 'command' && settings.target === undefined
      ? ', which runs a job for each row. A server needs {port} in its command, and no column'
      : '';
  const instead = inapplicable === 'restarts' ? 'Use --retries for jobs.' : 'Leave it out.';
  throw new OptionError([inapplicable], `--${inapplicable} does nothing with the ${kind} target${why}.\n${instead}`);
}
