import type { WaitingJob } from '../protocol/jobs.js';
import type { Session } from './session.js';

const WAITING_SHOWN = 40;

/** Says what each of the first queued jobs waits for. */
export function waitingJobs(session: Session): WaitingJob[] {
  const { runner, placement, inFlight, parts } = session;
  if (!parts.target.capabilities.processPerSample || !session.mayIssue || runner.warmingUp) return [];
  const { queue } = runner.measured;
  const waiting: WaitingJob[] = [];
  let ahead: number | null = null;
  for (let place = 0; place < Math.min(WAITING_SHOWN, queue.queued); place++) {
    const queued = queue.peek(place);
    if (queued === null) break;
    const blocker = parts.jobs?.queue.blockerOf(queued.sample);
    const forGpus = blocker === undefined ? (placement?.describeWait(queued) ?? null) : null;
    const forTurn = ahead !== null ? `for job ${ahead} to start` : inFlight.size > 0 ? 'for a job to end' : null;
    const reason = blocker === undefined ? (forGpus ?? forTurn) : `for job ${blocker} to succeed`;
    if (reason !== null) waiting.push({ id: queued.sample, reason });
    if (forGpus !== null && placement?.holdsUpOthers(queued)) ahead ??= queued.sample;
  }
  return waiting;
}
