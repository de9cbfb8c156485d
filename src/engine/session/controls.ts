import { KILL_GRACE_MS } from '../processes/signals.js';
import { type Control, checkControl } from '../protocol/control.js';
import { pickWorker } from '../protocol/snapshot.js';
import { BenchtopError } from '../util/errors.js';
import { pluralize } from '../util/format.js';
import { delegatorOf } from '../workers/delegation.js';
import type { Scope, Worker } from '../workers/worker.js';
import { cancellation } from './in-flight-samples.js';
import { changeLoad, skipStep } from './load-controls.js';
import type { Session } from './session.js';

/** Carries out an order. It resolves, with what to tell the user, once the order has taken effect. */
export async function applyControl(session: Session, control: Control): Promise<string> {
  checkControl(control);
  const id = 'worker' in control ? control.worker : undefined;
  const worker = id === undefined ? null : pickWorker(session.workers, id);
  const endsSession = control.verb === 'cancel' || (control.verb === 'stop' && worker === null);
  if (session.conclusion !== null && !endsSession) throw new BenchtopError('The session is already ending.');
  if (
    session.stopping &&
    worker !== null &&
    (control.verb === 'restart' || (control.verb === 'resume' && !worker.wanted))
  ) {
    throw new BenchtopError(`The session is stopping, so ${worker.id} would get no samples. Resume the session first.`);
  }
  session.parts.journal.event({
    type: 'control',
    verb: control.verb,
    worker: worker?.id ?? null,
    sample: 'sample' in control ? control.sample : undefined,
  });
  const effect = start(session, control, worker);
  session.advance();
  return effect;
}

function start(session: Session, control: Control, worker: Worker | null): Promise<string> {
  const order: Order = worker
    ? { workers: [worker], scope: 'worker', subject: worker.id }
    : { workers: session.workers, scope: 'session', subject: 'The session' };
  switch (control.verb) {
    case 'pause':
      return pause(session, order);
    case 'hold':
      return hold(order);
    case 'resume':
      return resume(session, order);
    case 'stop':
      return worker ? stopWorker(session, worker) : stopSession(session);
    case 'kill':
      return kill(session, pickWorker(session.workers, control.worker));
    case 'restart':
      return restart(session, pickWorker(session.workers, control.worker));
    case 'load':
      return changeLoad(session, control);
    case 'skip':
      return skipStep(session);
    case 'cancel-sample':
      return session.inspector.cancel(control.sample);
    case 'retry-sample':
      return session.inspector.retry(control.sample);
    case 'cancel':
      session.conclude('cancelled');
      return Promise.resolve('The session is cancelled.');
  }
}

interface Order {
  workers: Worker[];
  scope: Scope;
  subject: string;
}

async function pause(session: Session, order: Order): Promise<string> {
  const { workers, scope, subject } = order;
  if (workers.every((worker) => worker.remote)) return `${await hold(order)} A server given by --url cannot be frozen.`;
  const { launcher, command } = session.parts.plan.workers;
  const delegator = delegatorOf(launcher) ?? delegatorOf(command);
  if (delegator !== null) {
    throw new BenchtopError(`The work runs behind ${delegator}, where a pause would not reach it. Use hold instead.`);
  }
  if (!workers.some((worker) => worker.wanted))
    return `${scope === 'worker' ? subject : 'Every worker'} is down, so there is nothing to pause.`;
  for (const worker of workers) session.inFlight.disturb(worker);
  const gpus = session.parts.plan.workers.gpus[0]?.length ?? 0;
  const refused = (await Promise.all(workers.map((worker) => worker.pause(scope)))).flat();
  if (refused.length > 0)
    throw new BenchtopError(`${subject} is paused, except for PID ${refused.join(', ')}, which may not be signalled.`);
  return `${subject} is paused. ${gpus > 0 ? 'GPU memory' : 'Memory'} stays taken${gpus > 1 ? ', and NCCL times out in 8 minutes' : ''}.`;
}

async function hold({ workers, scope, subject }: Order): Promise<string> {
  if (scope === 'worker' && !workers[0]?.wanted) return `${subject} is down, so it gets no samples anyway.`;
  for (const worker of workers) worker.held = scope === 'session' ? scope : (worker.held ?? scope);
  return `${subject} is held: no new samples until you resume.`;
}

async function resume(session: Session, { workers, scope, subject }: Order): Promise<string> {
  if (scope === 'session') session.stopping = false;
  // A worker that was taken down may have lent its GPU, so only its own order brings it back while others serve.
  const revived =
    scope === 'worker' || !workers.some((worker) => worker.wanted) ? workers.filter((worker) => !worker.wanted) : [];
  const thawed = workers.map((worker) => {
    worker.held = null;
    worker.stopping = false;
    return worker.unpause();
  });
  await Promise.all([...thawed, ...revived.map((worker) => bringUp(session, worker))]);
  const down = workers.filter((worker) => !worker.wanted).map(({ id }) => id);
  if (down.length === 0 || scope === 'worker') return `${subject} is ${revived.length > 0 ? 'up again' : 'resumed'}.`;
  return `${subject} is resumed. Still down: ${down.join(', ')}. Resume a worker by name to start it.`;
}

async function stopWorker(session: Session, worker: Worker): Promise<string> {
  worker.stopping = worker.wanted;
  await worker.unpause();
  await session.until(() => !worker.stopping && worker.phase !== 'ending');
  if (worker.wanted) throw new BenchtopError(`${worker.id} was resumed before it had stopped.`);
  return `${worker.id} is stopped. Resume it to start it again.`;
}

async function stopSession(session: Session): Promise<string> {
  session.stopping = true;
  await Promise.all(session.workers.map((worker) => worker.unpause()));
  await session.until(() => !session.stopping || session.conclusion !== null);
  if (session.conclusion === null) throw new BenchtopError('The session was resumed before it had stopped.');
  return 'The session is stopped.';
}

async function kill(session: Session, worker: Worker): Promise<string> {
  if (session.parts.target.capabilities.processPerSample) {
    const jobs = session.inFlight.abort(worker, cancellation('killed', 'killed by the user'));
    await session.until(() => jobs.every(({ end }) => end !== null));
    return jobs.length === 0
      ? `${worker.id} has no job to kill.`
      : `Killed sample ${jobs.map(({ sample }) => sample).join(', ')} on ${worker.id}.`;
  }
  if (worker.phase === 'down') return `${worker.id} is down already.`;
  const lost = takeDown(session, worker, 'killed by the user');
  await session.until(() => worker.phase !== 'ending');
  const fate = worker.remote ? 'gets no more samples; its server was not touched' : 'is killed';
  return `${worker.id} ${fate}, and ${pluralize(lost, 'sample')} cancelled. Resume it to start it again.`;
}

async function restart(session: Session, worker: Worker): Promise<string> {
  if (worker.remote)
    throw new BenchtopError(
      `${worker.id} is a server that benchtop did not start, so it cannot restart it. To send it samples again, resume it.`,
    );
  takeDown(session, worker, 'restarted by the user');
  if (worker.held === 'worker') worker.held = null;
  if (worker.paused === 'worker') void worker.unpause();
  await bringUp(session, worker);
  return `${worker.id} is restarted${worker.paused === null ? '' : ', and paused like the rest of the session'}.`;
}

function takeDown(session: Session, worker: Worker, note: string): number {
  const lost = session.inFlight.abort(worker, cancellation('killed', `${worker.id} was ${note}`));
  worker.end(note, KILL_GRACE_MS);
  return lost.length;
}

async function bringUp(session: Session, worker: Worker): Promise<void> {
  worker.start();
  await session.until(
    () =>
      worker.phase === 'ready' ||
      (worker.phase === 'starting' && worker.paused !== null) ||
      (worker.phase === 'down' && !worker.wanted),
  );
  if (!worker.wanted)
    throw new BenchtopError(
      session.parts.redact(worker.fault?.message ?? `${worker.id} was ended before it was ready.`),
    );
}
