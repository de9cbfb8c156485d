import { findSession } from '../../../engine/client/find-session.js';
import { FolderSession } from '../../../engine/client/session-handle.js';
import { CAPABILITIES } from '../../../engine/protocol/capabilities.js';
import { hasEnded } from '../../../engine/protocol/snapshot.js';
import { BenchtopError, EXIT, UsageError } from '../../../engine/util/errors.js';
import { type Args, idsOf, textOf } from '../command.js';
import { print } from '../output/print.js';

/** Runs `kill --sample`, which ends, requeues or signals single jobs. */
export async function killJobs(args: Args): Promise<number> {
  const [samples, signal, requeue] = [idsOf(args, 'sample'), textOf(args, 'signal'), args.flags.requeue === true];
  if (samples.length === 0) throw new UsageError('Name the job: benchtop kill --sample 17');
  if (args.flags.worker !== undefined)
    throw new UsageError('--worker and --sample do not go together. Leave out one of them.');
  if (requeue && signal !== undefined)
    throw new UsageError('--signal only signals a job, so it does not go with --requeue. Leave out one of them.');
  const { folder, target, state, session: id } = await findSession(args.words[0], 'change');
  if (hasEnded(state)) throw new BenchtopError(`${id} has already ended (${state}). See the live ones: benchtop ls`);
  const session = new FolderSession(folder);
  const kill = (sample: number): Promise<string> => {
    if (signal !== undefined) return session.control({ verb: 'signal-job', sample, signal });
    if (requeue) return session.control({ verb: 'requeue-job', sample });
    return session.control({ verb: CAPABILITIES[target].processPerSample ? 'kill-job' : 'cancel-sample', sample });
  };
  const results = await Promise.allSettled(samples.map(async (sample) => print(await kill(sample))));
  session.close();
  for (const result of results) if (result.status === 'rejected') throw result.reason;
  return EXIT.ok;
}
