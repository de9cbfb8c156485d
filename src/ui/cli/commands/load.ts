import { findSession } from '../../../engine/client/find-session.js';
import { FolderSession } from '../../../engine/client/session-handle.js';
import { EXIT, UsageError } from '../../../engine/util/errors.js';
import type { Args } from '../command.js';
import { print } from '../output/print.js';
import { settingsFromFlags } from '../run-flags.js';

export async function load(args: Args): Promise<number> {
  const { concurrency, rate } = settingsFromFlags(args);
  if (concurrency === undefined && rate === undefined)
    throw new UsageError('Name the new load: benchtop load --concurrency 32, or benchtop load --rate 50');
  const session = new FolderSession((await findSession(args.words[0], 'change')).folder);
  print(await session.control({ verb: 'load', concurrency, rate }).finally(() => session.close()));
  return EXIT.ok;
}
