import type { Settings } from '../../../engine/plan/options.js';
import { mergeSettings } from '../../../engine/plan/settings.js';
import { entryPoint } from '../../../engine/util/package-files.js';
import type { Args } from '../command.js';
import { settingsFromFlags } from '../run-flags.js';
import { startNew } from '../start.js';

const STEP_MS = 10_000;

export function demo(args: Args): Promise<number> {
  const flags = settingsFromFlags(args);
  const defaults: Settings = {
    command: [process.execPath, entryPoint('simulator'), '--port', '{port}'],
    gpus: 'all',
    ...(flags.concurrency === undefined ? { rate: 14 * (flags.workers ?? 2) } : {}),
    ...(flags.sweep || flags['find-max']
      ? { duration: STEP_MS }
      : flags.dataset === undefined
        ? { samples: 3000 }
        : {}),
  };
  return startNew(mergeSettings([defaults, flags]), 'demo', true);
}
