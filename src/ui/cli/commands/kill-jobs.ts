import { findSession } from '../../../engine/client/find-session.js';
import { CAPABILITIES } from '../../../engine/protocol/capabilities.js';
import type { Control } from '../../../engine/protocol/control.js';
import { hasEnded } from '../../../engine/protocol/snapshot.js';
import { BenchtopError, EXIT, UsageError } from '../../../engine/util/errors.js';
import { type Args, idsOf, refuseTogether, textOf } from '../command.js';
import { sendControls } from '../send-controls.js';

/** Runs `kill --sample`, which ends, requeues or signals single jobs. */
export async function killJobs(args: Args): Promise<number> {
  const [samples, signal, requeue] = [idsOf(args, 'sample'), textOf(args, 'signal'), args.flags.requeue === true];
  if (samples.length === 0) throw new UsageError('Name the job: benchtop kill --sample 17');
  refuseTogether(args, 'worker', 'sample');
  if (requeue && signal !== undefined)
    throw new UsageError('--signal only signals a job, so it does not go with --requeue. Leave out one of them.');
  const { folder, target, state, session } = await findSession(args.words[0], 'change');
  if (hasEnded(state))
    throw new BenchtopError(`${session} has already ended (${state}). See the live ones: benchtop ls`);
  const controlFor = (sample: number): Control => {
    if (signal !== undefined) return { verb: 'signal-job', sample, signal };
    if (requeue) return { verb: 'requeue-job', sample };
    return { verb: CAPABILITIES[target].processPerSample ? 'kill-job' : 'cancel-sample', sample };
  };
  await sendControls(folder, samples.map(controlFor));
  return EXIT.ok;
}
