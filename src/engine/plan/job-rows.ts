import { commandRows, type RowMaker } from '../datasets/rows.js';
import { placeholdersIn, usesLine } from '../util/placeholders.js';
import type { Settings } from './options.js';
import { commandTexts, OWN_PLACEHOLDERS } from './target-kind.js';

/** Makes each job's row. Its `words` hold the columns that the command, `--gpus-per-job` and `--gpu-memory` name. */
export function jobRows(settings: Settings): RowMaker {
  const texts = commandTexts(settings);
  return commandRows({
    names: placeholdersIn(texts),
    own: OWN_PLACEHOLDERS.command,
    lines: usesLine(texts),
    optionColumns: optionColumns(settings),
  });
}

/** Lists the columns from which options take a value for each job. */
export function optionColumns(settings: Settings): string[] {
  return [settings['gpus-per-job'], settings['gpu-memory']].flatMap((value) =>
    typeof value === 'object' ? value.column : [],
  );
}
