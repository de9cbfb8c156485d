import type { JobList } from '../load/job-list.js';
import type { StageRunner } from '../load/stage-runner.js';
import type { SampleError } from '../protocol/attempt.js';
import type { Worker } from '../workers/worker.js';
import type { InFlightSamples } from './in-flight-samples.js';

interface SessionWithQueue {
  parts: { jobs?: JobList };
  runner: StageRunner;
  inFlight: InFlightSamples;
  workers: readonly Worker[];
  counts: { cancelled: number };
}

/** Cancels a queued job without running it. */
export function withdraw(
  { runner, inFlight, workers, parts, counts }: SessionWithQueue,
  sample: number,
  error: SampleError,
): void {
  const queued = parts.jobs?.queue.remove(sample);
  if (!queued) return;
  const { stage, queue, clock } = runner.measured;
  const ended = inFlight.recordUnsent(queued, workers[0] as Worker, stage.number, { status: 'cancelled', error });
  runner.stages.add(ended);
  counts.cancelled++;
  queue.ended?.(ended, clock.read());
}

/** Withdrawing one job can make the next unrunnable, so this goes on until none is left. */
export function withdrawUnrunnable(session: SessionWithQueue): void {
  const queue = session.parts.jobs?.queue;
  for (let job = queue?.nextUnrunnable(); job; job = queue?.nextUnrunnable()) withdraw(session, job.sample, job.error);
}
