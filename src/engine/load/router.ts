import type { Capabilities } from '../protocol/capabilities.js';
import type { Load } from '../protocol/load.js';
import type { Worker } from '../workers/worker.js';
import type { QueuedSample, SampleQueue } from './sample-queue.js';
import type { WorkerHealth } from './worker-health.js';

/** After this many failures in a row, a worker gets no retries while a healthy one could take them later. */
const SUSPECT_FAILURES = 2;

export interface Assignment {
  worker: Worker;
  /** `null` for the next new sample. */
  retry: QueuedSample | null;
}

/**
 * Chooses the next sample and its worker: the one with the fewest in flight, and among equals each in turn. Retries go
 * first, but to a healthy worker, so that one fault does not use up all the attempts of a sample.
 */
export class Router {
  private turn = 0;

  constructor(
    private readonly workers: readonly Worker[],
    private readonly capabilities: Capabilities,
    private readonly health: WorkerHealth,
  ) {}

  /** `newSample` says when the load has a sample that was never issued. */
  assign(load: Load, queue: SampleQueue, newSample: 'due' | 'later' | 'none'): Assignment | null {
    const { health } = this;
    const retry = queue.nextRetry();
    const give = (ticket: QueuedSample | null, fits: (worker: Worker) => boolean): Assignment | null => {
      const worker = this.choose(load, fits);
      return worker && { worker, retry: ticket };
    };
    if (retry !== null) {
      if (retry.failedOn === undefined) return give(retry, () => true);
      const first =
        give(retry, (worker) => health.isHealthy(worker) && worker.id !== retry.failedOn) ??
        give(retry, (worker) => health.isHealthy(worker));
      if (first !== null) return first;
    }
    if (newSample === 'due') return give(null, () => true);
    if (newSample === 'later' || retry === null) return null;
    const noneHealthy = !this.workers.some((worker) => health.isHealthy(worker));
    return give(retry, (worker) => noneHealthy || health.recentFailures(worker) < SUSPECT_FAILURES);
  }

  private choose(load: Load, fits: (worker: Worker) => boolean): Worker | null {
    // A server queues what it cannot serve. A job would start at once, and crowd its GPU.
    const capacity = this.capabilities.queuesSamples
      ? Number.POSITIVE_INFINITY
      : Math.ceil((load.concurrency ?? 1) / this.workers.length);
    let best: Worker | null = null;
    for (let step = 0; step < this.workers.length; step++) {
      const worker = this.workers[(this.turn + step) % this.workers.length];
      if (!worker?.accepting || worker.samples.in_flight >= Math.min(capacity, best?.samples.in_flight ?? capacity))
        continue;
      if (fits(worker) && this.health.admits(worker)) best = worker;
    }
    if (best !== null) this.turn = best.index + 1;
    return best;
  }
}
