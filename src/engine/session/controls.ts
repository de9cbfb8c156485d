import { KILL_GRACE_MS } from '../processes/signals.js';
import type { Attempt } from '../protocol/attempt.js';
import { type Control, checkControl } from '../protocol/control.js';
import { pickWorker } from '../protocol/snapshot.js';
import { BenchtopError } from '../util/errors.js';
import { pluralize } from '../util/format.js';
import { delegatorOf } from '../workers/delegation.js';
import { type Scope, STOP_GRACE_MS, type Worker } from '../workers/worker.js';
import { cancellation, REQUEUED } from './abort-reason.js';
import { killJob, moveJob, removeJob, requeueJob, signalJob } from './job-controls.js';
import { changeLoad, skip } from './load-controls.js';
import { cancelSample, retrySample } from './sample-controls.js';
import type { Session } from './session.js';

/** The workers that a control applies to, and what its reply calls them. */
interface Selection {
  workers: Worker[];
  scope: Scope;
  subject: string;
}

/** Carries out a control. It resolves, with a sentence for the user, once the control has taken effect. */
export async function applyControl(session: Session, control: Control): Promise<string> {
  checkControl(control);
  // Between two configurations there are no workers to act on.
  while (session.phase === 'reconfiguring' && !endsSession(control) && control.verb !== 'skip')
    await session.until(() => session.phase !== 'reconfiguring');
  const id = 'worker' in control ? control.worker : undefined;
  const worker = id === undefined ? null : pickWorker(session.workers, id);
  const { verb } = control;
  if (session.phase === 'ending' && !endsSession(control)) throw new BenchtopError('The session is already ending.');
  if (
    session.phase === 'stopping' &&
    worker !== null &&
    (verb === 'restart' || (verb === 'resume' && !worker.desiredUp))
  )
    throw new BenchtopError(`The session is stopping, so ${worker.id} would get no work. Resume the session first.`);
  const sample = 'sample' in control ? control.sample : undefined;
  session.parts.events.event({ type: 'control', verb, worker: worker?.id ?? null, sample });
  const effect = dispatch(session, control, worker);
  session.advance();
  return effect;
}

function endsSession(control: Control): boolean {
  return control.verb === 'cancel' || (control.verb === 'stop' && control.worker === undefined);
}

async function dispatch(session: Session, control: Control, worker: Worker | null): Promise<string> {
  const selection: Selection = worker
    ? { workers: [worker], scope: 'worker', subject: worker.id }
    : { workers: session.workers, scope: 'session', subject: 'The session' };
  switch (control.verb) {
    case 'pause':
      return pause(session, selection);
    case 'hold':
      return hold(session, selection);
    case 'resume':
      return resume(session, selection);
    case 'stop':
      return worker ? stopWorker(session, worker, control.now) : stopSession(session, control.now);
    case 'kill':
      return kill(session, pickWorker(session.workers, control.worker));
    case 'restart':
      return restart(session, pickWorker(session.workers, control.worker));
    case 'load':
      return changeLoad(session, control);
    case 'skip':
      return skip(session, control.config);
    case 'cancel-sample':
      return cancelSample(session, control.sample);
    case 'retry-sample':
      return retrySample(session, control.sample);
    case 'kill-job':
      return killJob(session, control.sample);
    case 'remove-job':
      return removeJob(session, control.sample);
    case 'requeue-job':
      return requeueJob(session, control.sample);
    case 'signal-job':
      return signalJob(session, control.sample, control.signal);
    case 'move-job':
      return moveJob(session, control.sample, control.to);
    case 'cancel':
      session.conclude('cancelled');
      return 'The session is cancelled.';
  }
}

async function pause(session: Session, selection: Selection): Promise<string> {
  const { workers, scope, subject } = selection;
  if (workers.every((worker) => worker.remote))
    return `${hold(session, selection)} A server given by --url cannot be frozen.`;
  const { launcher, command } = session.parts.plan.workers;
  const delegator = delegatorOf(launcher) ?? delegatorOf(command);
  if (delegator !== null)
    throw new BenchtopError(`The work runs behind ${delegator}, where a pause would not reach it. Use hold instead.`);
  if (!workers.some((worker) => worker.desiredUp))
    return `${scope === 'worker' ? subject : 'Every worker'} is down, so there is nothing to pause.`;
  const borrower = workers
    .flatMap((each) => session.inFlight.using(each))
    .find(({ worker }) => !workers.some(({ id }) => id === worker));
  if (borrower !== undefined)
    throw new BenchtopError(
      `The GPU of ${subject} is used by job ${borrower.sample}, which runs on ${borrower.worker}. Pause that worker.`,
    );
  if (!workers.some(({ isReachable }) => isReachable))
    throw new BenchtopError(
      `${subject} cannot be paused, because no answer comes from its node.\nSee the nodes with: benchtop status`,
    );
  for (const worker of workers) session.inFlight.disturb(worker);
  const refused = (await Promise.all(workers.map((worker) => worker.pause(scope)))).flat();
  const lost = scope === 'worker' ? workers[0]?.launchSpec.lostHost : undefined;
  if (lost !== undefined) throw new BenchtopError(`${subject} was not paused, because ${lost} was lost meanwhile.`);
  if (refused.length > 0)
    throw new BenchtopError(`${subject} is paused, except for PID ${refused.join(', ')}, which you may not signal.`);
  const gpuCount = session.config.gpus[0]?.length ?? 0;
  const nccl = gpuCount > 1 ? ', and NCCL times out in 8 minutes' : '';
  return `${subject} is paused. ${gpuCount > 0 ? 'GPU memory' : 'Memory'} stays allocated${nccl}.`;
}

function hold(session: Session, { workers, scope, subject }: Selection): string {
  const { noun } = session.parts.target.capabilities;
  if (scope === 'worker' && !workers[0]?.desiredUp) return `${subject} is down, so it gets no ${noun}s anyway.`;
  for (const worker of workers) worker.hold(scope);
  return `${subject} is held: no new ${noun}s until you resume.`;
}

async function resume(session: Session, { workers, scope, subject }: Selection): Promise<string> {
  if (scope === 'session') {
    session.transition({ type: 'resume' });
    session.runner.interrupted = false;
  }
  const downWorkers = (): Worker[] => workers.filter((worker) => !worker.desiredUp);
  // A worker that was taken down may have lent its GPU. While others serve, it comes back only if it is named.
  const toStart = downWorkers().length === workers.length ? workers : [];
  await Promise.all([
    ...workers.map((worker) => worker.resume()),
    ...toStart.map((worker) => bringUp(session, worker)),
  ]);
  const down = downWorkers().map(({ id }) => id);
  if (down.length === 0 || scope === 'worker') return `${subject} is ${toStart.length > 0 ? 'up again' : 'resumed'}.`;
  return `${subject} is resumed. Still down: ${down.join(', ')}. Resume a worker by name to start it.`;
}

async function stopWorker(session: Session, worker: Worker, now = false): Promise<string> {
  const drained = worker.drain();
  const ended = now ? session.inFlight.abort(worker, REQUEUED, STOP_GRACE_MS) : [];
  await drained;
  await session.until(() => !worker.draining && worker.state.phase !== 'ending');
  if (worker.desiredUp) throw new BenchtopError(`${worker.id} was resumed before it had stopped.`);
  // Whoever borrows the GPU may start a session at once.
  session.releaseGpus();
  return `${worker.id} is stopped${describeRequeued(session, ended)}. Resume it to start it again.`;
}

async function stopSession(session: Session, now = false): Promise<string> {
  session.transition({ type: 'stop' });
  const ended = now ? session.inFlight.abort(null, REQUEUED, STOP_GRACE_MS) : [];
  session.runner.interrupted ||= ended.length > 0;
  await Promise.all(session.workers.map((worker) => worker.unpause()));
  await session.until(() => session.phase !== 'stopping');
  if (session.phase !== 'ending') throw new BenchtopError('The session was resumed before it had stopped.');
  const requeued = describeRequeued(session, ended);
  return `The session is stopped${requeued}.${requeued && ' To run what is left: benchtop continue'}`;
}

function describeRequeued({ parts }: Session, attempts: Attempt[]): string {
  const ids = attempts.flatMap(({ sample, end }) => (end?.reply.error?.kind === REQUEUED.error.kind ? sample : []));
  const { noun } = parts.target.capabilities;
  if (ids.length === 0) return '';
  return `, and ${ids.length === 1 ? `${noun} ${ids[0]} is` : `${pluralize(ids.length, noun)} are`} back in the queue`;
}

async function kill(session: Session, worker: Worker): Promise<string> {
  const { processPerSample, noun } = session.parts.target.capabilities;
  if (processPerSample) {
    const jobs = session.inFlight.abort(worker, cancellation('killed', 'killed by the user'));
    await session.until(() => jobs.every(({ end }) => end !== null));
    const ids = jobs.map(({ sample }) => sample).join(', ');
    return jobs.length === 0 ? `${worker.id} has no job to kill.` : `Killed job ${ids} on ${worker.id}.`;
  }
  if (worker.isDown) return `${worker.id} is down already.`;
  const lost = takeDown(session, worker, 'killed by the user');
  await session.until(() => worker.state.phase !== 'ending');
  const fate = worker.remote ? `gets no more ${noun}s; its server was not touched` : 'is killed';
  return `${worker.id} ${fate}, and ${pluralize(lost, noun)} cancelled. Resume it to start it again.`;
}

async function restart(session: Session, worker: Worker): Promise<string> {
  if (worker.remote)
    throw new BenchtopError(
      `benchtop did not start ${worker.id}, so it cannot restart it. To send it requests again, resume it.`,
    );
  takeDown(session, worker, 'restarted by the user');
  void worker.resume('worker');
  await bringUp(session, worker);
  return `${worker.id} is restarted${worker.paused ? ', and paused like the rest of the session' : ''}.`;
}

/** Returns the number of samples that were cancelled. */
function takeDown(session: Session, worker: Worker, note: string): number {
  const lost = session.inFlight.abort(worker, cancellation('killed', `${worker.id} was ${note}`));
  worker.end(note, KILL_GRACE_MS);
  return lost.length;
}

async function bringUp(session: Session, worker: Worker): Promise<void> {
  worker.launchSpec.checkHosts();
  // A worker of jobs waits for its GPUs by itself.
  const gpus = session.placement === null ? session.parts.gpus : undefined;
  // A node answers a reservation only after a moment.
  if (gpus?.allocator.reclaim(worker).length) await gpus.reserved();
  const taken = gpus?.allocator.reclaim(worker) ?? [];
  if (taken.length > 0)
    throw new BenchtopError(
      `Another benchtop session has reserved GPU ${taken.join(', ')}. Resume ${worker.id} once that has ended.`,
    );
  worker.start();
  await session.until(() => ['ready', 'down', worker.paused && 'starting'].includes(worker.state.phase));
  const { state } = worker;
  if (state.phase === 'down')
    throw new BenchtopError(
      session.parts.redact(state.fault?.message ?? `${worker.id} was ended before it was ready.`),
    );
}
