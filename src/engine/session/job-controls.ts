import { constants } from 'node:os';
import { type JobList, requireOpenQueue } from '../load/job-list.js';
import type { Move } from '../load/job-queue.js';
import { JOB_ENDINGS, type JobRequest } from '../protocol/jobs.js';
import { BenchtopError, UsageError } from '../util/errors.js';
import { oneLine } from '../util/text.js';
import { STOP_GRACE_MS } from '../workers/worker.js';
import { REQUEUED } from './abort-reason.js';
import { cancelSample, retrySample } from './sample-controls.js';
import type { Session } from './session.js';
import { withdraw } from './withdraw.js';

/** These would stop or continue a job behind the session's back. */
const JOB_CONTROL_SIGNALS = ['SIGSTOP', 'SIGTSTP', 'SIGTTIN', 'SIGTTOU', 'SIGCONT'];

/** Resolves with the job's id once the job would survive a crash, or with `null` if the session is ending. */
export async function addJob(session: Session, request: JobRequest): Promise<number | null> {
  const jobs = jobsOf(session);
  if (session.phase === 'ending') return null;
  if (session.phase === 'stopping' || isOutOfTime(session))
    throw new BenchtopError(
      'The session is stopping, so it takes no new job.\nResume it, or add the job once it has ended.',
    );
  const sample = jobs.add(request);
  const recorded = jobs.record(session.parts.events);
  session.advance();
  await recorded;
  return sample;
}

export async function moveJob(session: Session, sample: number, to: Move): Promise<string> {
  const jobs = jobsOf(session);
  if (!jobs.queue.holds(sample)) throw notQueued(session, sample);
  if (!jobs.move(sample, to)) return `Job ${sample} cannot move any ${to === 'later' ? 'later' : 'earlier'}.`;
  await jobs.record(session.parts.events);
  return `Job ${sample} is ${to === 'first' ? 'first' : `one place ${to}`} in the queue.`;
}

export async function removeJob(session: Session, sample: number): Promise<string> {
  const jobs = jobsOf(session);
  if (!jobs.queue.holds(sample)) throw notQueued(session, sample);
  withdraw(session, sample, { kind: JOB_ENDINGS.removed, message: 'removed from the queue by the user' });
  await jobs.record(session.parts.events);
  return `Job ${sample} is removed from the queue.`;
}

/** Kills a running job, or removes a queued one. */
export function killJob(session: Session, sample: number): Promise<string> {
  const isQueued = session.runner.measured.queue.holds(sample);
  if (!isQueued && !session.inFlight.has(sample))
    throw new BenchtopError(`Job ${sample} is neither queued nor running. List the jobs: benchtop jobs`);
  return isQueued && session.parts.jobs ? removeJob(session, sample) : cancelSample(session, sample);
}

export async function requeueJob(session: Session, sample: number): Promise<string> {
  requireJobs(session);
  const attempt = session.inFlight.cancel(sample, REQUEUED, STOP_GRACE_MS);
  if (attempt === null) return retrySample(session, sample);
  await session.until(() => attempt.end !== null);
  if (attempt.end?.reply.error?.kind !== JOB_ENDINGS.requeued)
    return `Job ${sample} ended before it could be requeued.`;
  if (isOutOfTime(session))
    return `Job ${sample} was ended. The session starts no more jobs, so run it later with: benchtop continue`;
  return `Job ${sample} was ended and is back in the queue.`;
}

export async function signalJob(session: Session, sample: number, given: string): Promise<string> {
  requireJobs(session);
  const wanted = String(given).toUpperCase().replace(/^SIG/, '');
  const [name] =
    Object.entries(constants.signals).find(([each, number]) => [each.slice(3), String(number)].includes(wanted)) ?? [];
  if (name === undefined)
    throw new UsageError(`There is no signal "${oneLine(String(given), 20)}". Give a name such as USR1.`);
  if (JOB_CONTROL_SIGNALS.includes(name))
    throw new UsageError(`${name} would stop or continue the job unnoticed. Use benchtop pause or benchtop resume.`);
  const pids = (await session.parts.target.signal?.(sample, name as NodeJS.Signals)) ?? [];
  if (pids.length === 0) throw new BenchtopError(`Job ${sample} is not running. List the jobs: benchtop jobs`);
  return `${name} was sent to job ${sample} (PID ${pids.join(', ')}).`;
}

/** The session has reached `--max-duration`, so it starts no more jobs. */
function isOutOfTime({ runner }: Session): boolean {
  const { queue, clock } = runner.measured;
  return queue.workLeft(clock.read()).maxMs === 0;
}

function requireJobs({ parts }: Session): void {
  if (!parts.target.capabilities.processPerSample)
    throw new UsageError('This session sends requests to servers, so it has no jobs.');
}

function jobsOf(session: Session): JobList {
  requireJobs(session);
  return requireOpenQueue(session.parts.jobs);
}

function notQueued({ inFlight }: Session, sample: number): BenchtopError {
  return new BenchtopError(
    inFlight.has(sample)
      ? `Job ${sample} has already started. To end it: benchtop kill --sample ${sample}`
      : `Job ${sample} is not queued. List the jobs: benchtop jobs`,
  );
}
