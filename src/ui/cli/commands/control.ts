import { findSession } from '../../../engine/client/find-session.js';
import { FolderSession } from '../../../engine/client/session-handle.js';
import type { Control } from '../../../engine/protocol/control.js';
import { pickWorker } from '../../../engine/protocol/snapshot.js';
import { EXIT, UsageError } from '../../../engine/util/errors.js';
import { type Args, textsOf } from '../command.js';
import { print } from '../output/print.js';

export type Verb = Exclude<Control, { sample: number } | { verb: 'load' }>['verb'];

/** Runs one of the commands that control a session. They differ only in their verb. */
export async function control(verb: Verb, args: Args): Promise<number> {
  const named = [...new Set(textsOf(args, 'worker').flatMap((each) => each.split(',')))];
  const controls = (named.length === 0 ? [undefined] : named).map((worker) => controlFor(verb, worker));
  const { folder, workers } = await findSession(args.words[0], 'change');
  for (const worker of named) pickWorker(workers, worker);
  const session = new FolderSession(folder);
  const results = await Promise.allSettled(controls.map(async (each) => print(await session.control(each))));
  session.close();
  for (const result of results) if (result.status === 'rejected') throw result.reason;
  return EXIT.ok;
}

function controlFor(verb: Verb, worker: string | undefined): Control {
  if (verb === 'cancel' || verb === 'skip') return { verb };
  if (verb !== 'kill' && verb !== 'restart') return { verb, worker };
  if (worker !== undefined) return { verb, worker };
  throw new UsageError(
    `Name the worker: benchtop ${verb} --worker w0${verb === 'kill' ? '\nTo end the whole session: benchtop cancel' : ''}`,
  );
}
