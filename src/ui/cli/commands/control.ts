import { findSession } from '../../../engine/client/find-session.js';
import { CAPABILITIES } from '../../../engine/protocol/capabilities.js';
import type { Control } from '../../../engine/protocol/control.js';
import { pickWorker, type Snapshot, usesWorker, type WorkerView } from '../../../engine/protocol/snapshot.js';
import { EXIT, UsageError } from '../../../engine/util/errors.js';
import { formatClock, pluralize } from '../../../engine/util/format.js';
import { type Args, textsOf } from '../command.js';
import { say } from '../output/print.js';
import { sendControls } from '../send-controls.js';

const JOBS_NAMED = 4;

export type Verb = Exclude<Control, { sample: number } | { verb: 'load' }>['verb'];

/** Runs one of the commands that control a session. They differ only in their verb. */
export async function control(verb: Verb, args: Args): Promise<number> {
  const named = [...new Set(textsOf(args, 'worker').flatMap((each) => each.split(',')))];
  const controls = (named.length === 0 ? [undefined] : named).map((worker) => controlFor(verb, worker, args));
  const found = await findSession(args.words[0], 'change');
  const chosen = named.map((worker) => pickWorker(found.workers, worker));
  const awaited = verb === 'stop' && !args.flags.now ? describeAwaited(found, chosen) : null;
  if (awaited !== null) say(awaited);
  await sendControls(found.folder, controls);
  return EXIT.ok;
}

function controlFor(verb: Verb, worker: string | undefined, { flags }: Args): Control {
  if (verb === 'stop' && flags.now) return { verb, worker, now: true };
  if (verb === 'skip' && flags.config) return { verb, config: true };
  if (verb === 'cancel' || verb === 'skip') return { verb };
  if (verb !== 'kill' && verb !== 'restart') return { verb, worker };
  if (worker !== undefined) return { verb, worker };
  throw new UsageError(
    `Name the worker: benchtop ${verb} --worker w0${verb === 'kill' ? '\nTo end one job: benchtop kill --sample 17\nTo end the whole session: benchtop cancel' : ''}`,
  );
}

/** Says what a stop has to wait for. With no worker chosen, it is the stop of the whole session. */
function describeAwaited({ oldest, target, samples }: Snapshot, chosen: WorkerView[]): string | null {
  const { noun, processPerSample } = CAPABILITIES[target];
  const awaited = oldest.filter((job) => chosen.length === 0 || chosen.some(({ id }) => usesWorker(job, id)));
  const count = processPerSample
    ? awaited.length
    : chosen.length === 0
      ? samples.in_flight
      : chosen.reduce((sum, each) => sum + each.in_flight, 0);
  if (count === 0) return null;
  if (!processPerSample) return `Waiting for ${pluralize(count, noun)} in flight.`;
  const named = awaited
    .slice(0, JOBS_NAMED)
    .map(({ id, worker, age_s }) => `job ${id} on ${worker} (${formatClock(age_s)} so far)`);
  const more = count > JOBS_NAMED ? ` and ${count - JOBS_NAMED} more` : '';
  const them = count === 1 ? 'it' : 'them';
  return `Waiting for ${named.join(', ')}${more}.\nTo end ${them} now and run ${them} later, give the command again with --now.`;
}
