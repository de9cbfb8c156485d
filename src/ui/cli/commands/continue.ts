import { resolve } from 'node:path';
import type { Selection } from '../../../engine/plan/selection.js';
import { UsageError } from '../../../engine/util/errors.js';
import { type Args, idsOf } from '../command.js';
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
  const [name, another] = ['retry-failed', 'only-failed', 'sample'].filter((each) => args.flags[each]);
  if (another !== undefined)
    throw new UsageError(`--${name} and --${another} do not go together. Leave out one of them.`);
  if (name === 'sample') return idsOf(args, name);
  return name === undefined ? 'unfinished' : name === 'only-failed' ? 'failed' : 'unfinished-and-failed';
}
