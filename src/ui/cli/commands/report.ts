import { rebuildReport } from '../../../engine/daemon/rebuild-report.js';
import { EXIT } from '../../../engine/util/errors.js';
import type { Args } from '../command.js';
import { findEnded } from '../find-ended.js';
import { print, printJson, say } from '../output/print.js';
import { formatSummary } from '../output/summary.js';

export async function report({ words: [reference], flags }: Args): Promise<number> {
  const { folder } = await findEnded(reference, flags.force === true);
  const built = await rebuildReport(folder, flags['events-csv'] === true);
  if (flags.json) printJson(built);
  else print(formatSummary(built, folder));
  if (built.failure !== null) say(built.failure);
  return EXIT.ok;
}
