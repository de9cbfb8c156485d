import { resolve } from 'node:path';
import type { Args } from '../command.js';
import { findEnded } from '../find-ended.js';
import { settingsFromFlags } from '../run-flags.js';
import { startAndWatch } from '../start.js';

export async function continueCommand(args: Args): Promise<number> {
  const settings = settingsFromFlags(args);
  // The engine moves to the session's own directory.
  if (settings.cwd !== undefined) settings.cwd = resolve(settings.cwd);
  if (args.rest.length > 0) settings.command = args.rest;
  const { folder } = await findEnded(args.words[0], args.flags.force === true);
  return startAndWatch({ folder, settings, retryFailed: args.flags['retry-failed'] === true });
}
