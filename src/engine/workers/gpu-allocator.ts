import type { GpuId } from '../protocol/gpu-id.js';
import type { GpuNeed } from '../protocol/jobs.js';
import type { Worker } from './worker.js';

/** The GPUs that a job gets. */
export interface GpuGrant {
  gpus: GpuId[];
  /** The worker that runs the job, followed by the other workers whose GPUs it uses. */
  workers: [Worker, ...Worker[]];
  memoryMb: number | null;
}

export interface GrantRequest {
  need: GpuNeed;
  /** The workers that may take a job now, the preferred ones first. */
  workers: readonly Worker[];
  /** Whether a worker may run this job itself, and not only lend its GPU to it. */
  mayRun(worker: Worker): boolean;
}

/** Decides which GPUs a job may start on, and holds the session's reservations. */
export interface GpuAllocator {
  /** Reserves GPUs for a job that starts at once, or returns `null` if it must wait. */
  grant(request: GrantRequest): GpuGrant | null;
  giveBack(grant: GpuGrant): void;
  /** Whether a job would fit once the session's own jobs have ended. Later jobs must not overtake such a job. */
  fitsAfterOwnJobs(need: GpuNeed, workers: readonly Worker[]): boolean;
  /** Says what a job waits for, as words that follow "waiting", or returns `null` if it is not for a GPU. */
  describeWait(need: GpuNeed, workers: readonly Worker[]): string | null;
  /** Reserves what a worker needs to start again. Returns the GPUs that another session has taken meanwhile. */
  reclaim(worker: Worker): GpuId[];
  /** Ends the reservations that are not needed now. `isNeeded` says whether a worker has or expects work. */
  releaseUnused(workers: readonly Worker[], isNeeded: (worker: Worker) => boolean): void;
}
