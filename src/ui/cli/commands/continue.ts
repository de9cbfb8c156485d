import { resolve } from 'node:path';
import type { Selection } from '../../../engine/plan/selection.js';
import { type Args, idsOf, refuseTogether } from '../command.js';
import { findEnded } from '../find-ended.js';
import { settingsFromFlags } from '../run-flags.js';
import { startAndWatch } from '../start.js';

export async function continueCommand(args: Args): Promise<number> {
  const settings = settingsFromFlags(args);
  // The engine moves to the session's own directory.
  if (settings.cwd !== undefined) settings.cwd = resolve(settings.cwd);
  if (args.rest.length > 0) settings.command = args.rest;
  const select = selectionOf(args);
  const { folder } = await findEnded(args.words[0], args.flags.force === true);
  return startAndWatch({ folder, settings, select });
}

function selectionOf(args: Args): Selection {
  const { flags } = args;
  refuseTogether(args, 'retry-failed', 'only-failed', 'sample');
  if (flags.sample !== undefined) return idsOf(args, 'sample');
  if (flags['only-failed']) return 'failed';
  return flags['retry-failed'] ? 'unfinished-and-failed' : 'unfinished';
}
