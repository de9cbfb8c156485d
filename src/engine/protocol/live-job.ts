import type { Job } from './jobs.js';
import { hasEnded, type Snapshot } from './snapshot.js';

/** Adds what only the engine knows about a job: what it waits for, how far it has got, and whether it has stalled. */
export function withLiveFacts(job: Job, { state, waiting, oldest }: Snapshot): Job {
  if (hasEnded(state)) return job;
  if (job.state === 'queued') return { ...job, waiting: waiting?.find(({ id }) => id === job.id)?.reason ?? null };
  const running = job.state === 'running' ? oldest.find(({ id }) => id === job.id) : undefined;
  return running
    ? { ...job, progress_percent: running.progress_percent ?? null, stalled: running.stalled ?? false }
    : job;
}
