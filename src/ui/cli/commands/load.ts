import { findSession } from '../../../engine/client/find-session.js';
import { EXIT, UsageError } from '../../../engine/util/errors.js';
import type { Args } from '../command.js';
import { settingsFromFlags } from '../run-flags.js';
import { sendControls } from '../send-controls.js';

export async function load(args: Args): Promise<number> {
  const { concurrency, rate } = settingsFromFlags(args);
  if (concurrency === undefined && rate === undefined)
    throw new UsageError('Name the new load: benchtop load --concurrency 32, or benchtop load --rate 50');
  const { folder } = await findSession(args.words[0], 'change');
  await sendControls(folder, [{ verb: 'load', concurrency, rate }]);
  return EXIT.ok;
}
