import { type Dataset, turnCount } from '../protocol/dataset.js';
import type { ConversationPlan } from '../protocol/plan.js';
import { OptionError } from './option-error.js';
import type { Settings } from './options.js';

export function isMultiTurn(settings: Settings): boolean {
  return settings['multi-turn'] === true || settings.turns !== undefined;
}

/** Checks the options for conversations. Returns `undefined` if the rows are single requests. */
export function planConversations(settings: Settings): Omit<ConversationPlan, 'mean_turns'> | undefined {
  const { turns, dataset, 'think-time': thinkMs } = settings;
  if (!isMultiTurn(settings)) return undefined;
  if (turns !== undefined && dataset !== undefined)
    throw new OptionError(
      ['turns', 'dataset'],
      '--turns makes synthetic conversations, so it does not go with --dataset.\nFor the conversations in a file, use --multi-turn.',
    );
  if (turns === undefined && dataset === undefined)
    throw new OptionError(
      ['multi-turn', 'dataset'],
      '--multi-turn needs conversations.\nName a file of them with --dataset, or make synthetic ones with --turns 5.',
    );
  return { think_ms: thinkMs ?? [0, 0], turns: turns ?? null };
}

/** Returns the number of samples in one pass over the dataset. */
export function samplesPerPass(dataset: Dataset, settings: Settings): number {
  if (!isMultiTurn(settings)) return dataset.size;
  let turns = 0;
  for (let row = 0; row < dataset.size; row++) turns += turnCount(dataset.rowFor(row).row);
  return turns;
}
