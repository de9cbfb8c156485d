import { combinationCount, combinations } from '../datasets/grid.js';
import type { Params, TargetKind } from '../protocol/plan.js';
import { UsageError } from '../util/errors.js';
import { formatInteger } from '../util/format.js';
import { placeholdersIn } from '../util/placeholders.js';
import { read } from '../util/schemas.js';
import { didYouMean } from '../util/suggest.js';
import { oneLine } from '../util/text.js';
import { parseGrid } from './grid-flag.js';
import { OptionError } from './option-error.js';
import { GRID_FLAGS, OPTIONS, type Settings } from './options.js';
import { commandTexts, ownPlaceholders } from './target-kind.js';

const MAX_CONFIGS = 1000;

/** Lists the combinations of `--grid` for servers. It is empty for jobs, whose grid makes rows instead. */
export function listParams(settings: Settings, kind: TargetKind): Params[] {
  if (kind === 'command' || !settings.grid?.length) return [];
  const axes = parseGrid(settings.grid);
  if (combinationCount(axes) > MAX_CONFIGS)
    throw new UsageError(
      `--grid gives ${formatInteger(combinationCount(axes))} server configurations, and the most is ${formatInteger(MAX_CONFIGS)}.\nGive fewer values. A range such as 1..64 stands for every number in it.`,
    );
  for (const { name, values } of axes) {
    checkName(name, settings, kind);
    const repeated = values.find((value, index) => values.findIndex((other) => isSame(name, other, value)) < index);
    if (repeated !== undefined)
      throw new UsageError(`--grid ${name} lists ${oneLine(repeated)} twice.\nLeave out one.`);
  }
  return [...combinations(axes)];
}

/** Returns the settings of one configuration. */
export function withParams(settings: Settings, params: Params): Settings {
  const flags = GRID_FLAGS.filter((name) => name in params).map((name) => {
    const { schema } = OPTIONS[name];
    const value = read<unknown>(schema, params[name]);
    if (value === undefined)
      throw new UsageError(
        `--grid ${name} has the value "${oneLine(params[name] ?? '')}", but --${name} takes ${schema.expected}.`,
      );
    // A range puts the length into the rows, so that one target serves every configuration.
    return [name, name === 'output-tokens' ? [value, value] : value];
  });
  return { ...settings, grid: undefined, ...Object.fromEntries(flags) };
}

/** A flag reads 08 as 8, while a command gets each as it is written. */
function isSame(name: string, a: string, b: string): boolean {
  return a === b || (name !== 'model' && GRID_FLAGS.some((flag) => flag === name) && Number(a) === Number(b));
}

function checkName(name: string, settings: Settings, kind: TargetKind): void {
  const used = placeholdersIn(commandTexts(settings));
  const flag = GRID_FLAGS.find((each) => each === name);
  const refuse = (message: string): OptionError => new OptionError(['grid'], message);
  if (flag !== undefined && settings[flag] !== undefined)
    throw new OptionError([flag, 'grid'], `--${flag} and --grid ${flag} do not go together. Leave out one of them.`);
  if (flag === 'model' && kind !== 'openai' && (kind === 'torchserve' || !used.includes('model')))
    throw refuse(`--grid model does not work with this ${kind} target.\nStart a session for each model.`);
  if (flag !== undefined) return;
  if (ownPlaceholders(settings, kind).includes(name))
    throw refuse(`--grid cannot set {${name}}, which benchtop fills itself.\nUse another name.`);
  if (used.includes(name)) return;
  if (name === 'concurrency' || name === 'rate')
    throw refuse(`--grid does not set the load.\nWrite --sweep ${name}=…, which runs for each configuration.`);
  if (Object.hasOwn(OPTIONS, name))
    throw refuse(
      `--grid cannot vary --${name}.\nOf benchtop's own flags, it can vary ${GRID_FLAGS.join(', ')}.\n` +
        `For --${name}, run a session for each value, and rank them: benchtop compare A B C${name === 'batch-size' ? ' --rank input-tokens' : ''}`,
    );
  const unknown = used.filter((each) => !ownPlaceholders(settings, kind).includes(each));
  const where = settings.command
    ? `Put it into --env or the command, as in: -- --${name} {${name}}. Or vary`
    : 'With --url, a grid can vary';
  throw refuse(
    `Nothing uses {${name}}, so --grid ${name} would only repeat the same configuration.${didYouMean(name, [...unknown, ...GRID_FLAGS])}\n` +
      `${where} one of these flags: ${GRID_FLAGS.filter((each) => settings.command || each !== 'gpus-per-worker').join(', ')}.`,
  );
}
