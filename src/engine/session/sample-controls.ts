import { BenchtopError } from '../util/errors.js';
import { capitalized } from '../util/text.js';
import type { Session } from './session.js';

export async function cancelSample(session: Session, sample: number): Promise<string> {
  const { inFlight, runner } = session;
  const name = nameOf(session, sample);
  const attempt = inFlight.cancel(sample);
  if (attempt !== null) {
    await session.until(() => attempt.end !== null);
    return attempt.end?.status === 'cancelled'
      ? `${name} is cancelled.`
      : `${name} ended before it could be cancelled.`;
  }
  if (!runner.measured.queue.holds(sample)) return `${name} is neither queued nor in flight.`;
  inFlight.dropped.add(sample);
  return `${name} will be cancelled when its turn comes.`;
}

export async function retrySample(session: Session, sample: number): Promise<string> {
  const { inFlight, runner, pendingRetries, parts } = session;
  const name = nameOf(session, sample);
  if (inFlight.dropped.delete(sample)) return `${name} will run after all.`;
  if (inFlight.has(sample) || runner.measured.queue.holds(sample) || pendingRetries.has(sample))
    return `${name} is queued or in flight already.`;
  if (session.grid && sample < runner.measured.queue.firstSample)
    throw new BenchtopError(`${name} belongs to an earlier step of the grid, so it cannot run again.`);
  pendingRetries.add(sample);
  const detail = await parts.events
    .inspect({ about: 'sample', id: sample })
    .finally(() => pendingRetries.delete(sample));
  const last = detail?.attempts.at(-1);
  if (last?.status !== 'failed' && last?.status !== 'cancelled')
    throw new BenchtopError(`${name} has neither failed nor been cancelled, so it cannot run again.`);
  const { queue, clock } = runner.measured;
  if (runner.judging || session.closing || !queue.rerun(sample, last.attempt, clock.read()))
    throw new BenchtopError(
      'The session starts no more work. Once it has ended, run: benchtop continue --retry-failed',
    );
  session.counts[last.status]--;
  parts.events.event({ type: 'rerun', sample, attempt: last.attempt });
  const recorded = parts.jobs?.record(parts.events);
  session.advance();
  await recorded;
  return `${name} is ${parts.jobs ? 'back' : 'next'} in the queue.`;
}

function nameOf(session: Session, sample: number): string {
  return `${capitalized(session.parts.target.capabilities.noun)} ${sample}`;
}
