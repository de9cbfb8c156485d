import type { WaitingJob } from '../protocol/jobs.js';
import type { Session } from './session.js';

const WAITING_SHOWN = 40;

/** Says what each of the first queued jobs waits for. */
export function waitingJobs(session: Session): WaitingJob[] {
  const { runner, placement, inFlight, parts } = session;
  if (!parts.target.capabilities.processPerSample || session.phase !== 'running' || runner.warmingUp) return [];
  const isHeld = !session.workers.some(({ accepting }) => accepting);
  const { queue } = runner.measured;
  const waiting: WaitingJob[] = [];
  const gpuWaits = new Map<string, string | null>();
  let ahead: number | null = null;
  for (let place = 0; place < Math.min(WAITING_SHOWN, queue.queued); place++) {
    const queued = queue.peek(place);
    if (queued === null) break;
    const blocker = queue.blockerOf?.(queued.sample);
    if (blocker !== undefined) {
      waiting.push({ id: queued.sample, reason: `for job ${blocker} to succeed` });
      continue;
    }
    const forTurn = ahead !== null ? `for job ${ahead} to start` : inFlight.size > 0 ? 'for a job to end' : null;
    const needKey = placement?.needKey(queued) ?? '';
    if (placement !== null && !gpuWaits.has(needKey)) {
      gpuWaits.set(needKey, placement.describeWait(queued));
      if (gpuWaits.get(needKey) !== null && placement.holdsUpOthers(queued)) ahead ??= queued.sample;
    }
    const reason = isHeld ? 'for a worker to be resumed' : (gpuWaits.get(needKey) ?? forTurn);
    if (reason !== null) waiting.push({ id: queued.sample, reason });
  }
  return waiting;
}
