import { commandRows, type RowMaker } from '../datasets/rows.js';
import { placeholdersIn, usesLine } from '../util/placeholders.js';
import { optionColumns, withShell } from './job-options.js';
import type { Settings } from './options.js';
import { commandTexts, isGridName, ownPlaceholders } from './target-kind.js';

/** Makes each job's row. Its `words` hold the columns that the command, `--gpus-per-job` and `--gpu-memory` name. */
export function jobRows(settings: Settings): RowMaker {
  const texts = commandTexts(withShell(settings));
  return commandRows({
    names: placeholdersIn(texts),
    own: ownPlaceholders(settings, 'command'),
    lines: usesLine(texts),
    optionColumns: optionColumns(settings),
    isFromGrid: (name) => isGridName(settings, name),
  });
}
