import type { Settings } from '../../../engine/plan/options.js';
import { mergeSettings } from '../../../engine/plan/settings.js';
import { isGridName } from '../../../engine/plan/target-kind.js';
import { entryPoint } from '../../../engine/util/package-files.js';
import type { Args } from '../command.js';
import { settingsFromFlags } from '../run-flags.js';
import { startNew } from '../start.js';

const STEP_MS = 10_000;
const GRID_STEP_MS = 3000;
const RAMP_MS = 30_000;
/** A grid sets the simulated server's batch limit under any of these names. */
const BATCH_NAMES = ['seqs', 'max-num-seqs', 'parallel', 'slots', 'batch'];

export function demo(args: Args): Promise<number> {
  const flags = settingsFromFlags(args);
  const batchName = BATCH_NAMES.find((name) => isGridName(flags, name));
  const batchLimit = batchName === undefined ? [] : ['--max-num-seqs', `{${batchName}}`];
  const command = [process.execPath, entryPoint('simulator'), '--port', '{port}', ...batchLimit];
  return startNew(mergeSettings([{ command, gpus: 'all', ...loadOf(flags), ...lengthOf(flags) }, flags]), 'demo', true);
}

function loadOf({ concurrency, burst, replay, grid, workers = 2 }: Settings): Settings {
  if (concurrency !== undefined || burst || replay) return {};
  return grid ? { sweep: { knob: 'concurrency', levels: [4, 16, 64] } } : { rate: 14 * workers };
}

function lengthOf(flags: Settings): Settings {
  if (flags.ramp) return { duration: RAMP_MS };
  if (flags.grid) return { duration: GRID_STEP_MS };
  if (flags.sweep || flags['find-max']) return { duration: STEP_MS };
  return flags.dataset === undefined ? { samples: 3000 } : {};
}
