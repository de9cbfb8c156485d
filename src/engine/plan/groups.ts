import { modelPlaceholders, type RowLabels } from '../datasets/row-labels.js';
import { type Dataset, turnCount } from '../protocol/dataset.js';
import { byGroupName, groupColumn, MAX_GROUPS, turnGroup } from '../protocol/groups.js';
import type { Plan, TargetKind } from '../protocol/plan.js';
import { UsageError } from '../util/errors.js';
import { placeholdersIn } from '../util/placeholders.js';
import { didYouMean } from '../util/suggest.js';
import { oneLine } from '../util/text.js';
import { OptionError } from './option-error.js';
import type { Settings } from './options.js';
import { commandTexts } from './target-kind.js';

interface GroupedData {
  dataset: Dataset;
  labels?: RowLabels;
}

/** Returns the session's one model, or `null` if none is named or the rows choose theirs. */
export function planModel(settings: Settings, kind: TargetKind): string | null {
  const { model = null, dataset } = settings;
  const bare = kind === 'openai' && dataset !== undefined && /^\{(\w+)\}$/.exec(model ?? '')?.[1];
  if (bare)
    throw new UsageError(`--model ${model} would be sent as it is.\nFor a column, write --model '{row.${bare}}'.`);
  if (model === null || kind === 'command' || modelPlaceholders(model).length === 0) return model;
  const flag = `--model ${oneLine(model)}`;
  if (kind !== 'openai')
    throw new UsageError(`${flag} names a column, but only requests to a model server name a model.\nName one model.`);
  if (dataset === undefined)
    throw new UsageError(`${flag} names a column, but there is no dataset.\nAdd --dataset, or name one model.`);
  if (placeholdersIn(commandTexts(settings)).includes('model'))
    throw new UsageError(
      `${flag} differs from row to row, so it cannot fill {model} in the server's command.\nWrite the command after --, with the base model in it.`,
    );
  return null;
}

/** Refuses a grouping that cannot work, and a bound on a group that will not exist. */
export function checkGroups(plan: Plan, settings: Settings, { labels, dataset }: GroupedData): void {
  checkGrouping(plan, settings);
  labels?.check(plan.data.file ?? 'The dataset');
  const named = plan.slo?.bounds.filter(({ group }) => group !== undefined) ?? [];
  const known = named.length === 0 ? [] : knownGroups(plan, settings, { labels, dataset });
  const unknown = named.find(({ group = '' }) => !known.includes(group));
  if (unknown?.group === undefined) return;
  const problem = `--slo ${unknown.text} names the group "${unknown.group}"`;
  if (known.length === 0)
    throw new OptionError(['slo', 'group-by'], `${problem}, but there are no groups.\nAdd --group-by COLUMN.`);
  throw new UsageError(
    `${problem}, which does not exist.${didYouMean(unknown.group, known)}\nName one of these groups: ${oneLine(known.join(', '))}`,
  );
}

function checkGrouping({ group_by: by, workers, conversations }: Plan, { dataset }: Settings): void {
  if (groupColumn(by) !== null && dataset === undefined)
    throw new UsageError(
      `--group-by ${oneLine(by ?? '')} names a column, but there is no dataset.\nAdd --dataset, or group by worker or turn.`,
    );
  if (by === 'worker' && workers.gpus.length > MAX_GROUPS)
    throw new UsageError(`--group-by worker allows at most ${MAX_GROUPS} workers.\nLeave it out.`);
  if (by === 'turn' && conversations === undefined)
    throw new UsageError(
      '--group-by turn needs conversations.\nAdd --multi-turn or --turns. For a column called turn, write --group-by row.turn.',
    );
}

function knownGroups({ group_by: by, workers, conversations }: Plan, settings: Settings, data: GroupedData): string[] {
  if (groupColumn(by) !== null) return [...(data.labels?.groups ?? [])].sort(byGroupName);
  if (by === 'worker') return workers.gpus.map((_, index) => `w${index}`);
  const turns = conversations === undefined ? 0 : Math.min(MAX_GROUPS, mostTurns(settings, data.dataset));
  return Array.from({ length: turns }, (_, turn) => turnGroup(turn));
}

function mostTurns({ turns }: Settings, dataset: Dataset): number {
  if (turns !== undefined) return Math.max(...[turns].flat());
  let most = 0;
  for (let row = 0; row < dataset.size; row++) most = Math.max(most, turnCount(dataset.rowFor(row).row));
  return most;
}
