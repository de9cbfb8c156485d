import type { Attempt } from '../protocol/attempt.js';
import type { Capabilities } from '../protocol/capabilities.js';
import type { Load } from '../protocol/load.js';
import type { Endpoint } from '../workers/endpoint.js';
import type { Worker } from '../workers/worker.js';
import type { QueuedSample, SampleQueue } from './sample-queue.js';
import type { Assignment, Dispatcher, NewSample } from './scheduler.js';
import type { WorkerHealth } from './worker-health.js';

/** After this many failures in a row, a worker gets no retries while a healthy one could take them later. */
const SUSPECT_FAILURES = 2;

interface InFlight {
  readonly size: number;
  issue(queued: QueuedSample, worker: Worker, endpoint: Endpoint, plan: Pick<Attempt, 'stage' | 'plannedMs'>): void;
}

/**
 * Chooses the next sample and its worker: the one with the fewest in flight, and among equals each in turn. Retries go
 * first, but to a healthy worker, so that one fault does not use up all the attempts of a sample.
 */
export class Router implements Dispatcher {
  private turn = 0;

  constructor(
    private readonly workers: readonly Worker[],
    private readonly capabilities: Capabilities,
    private readonly health: WorkerHealth,
    readonly inFlight: InFlight,
  ) {}

  assign(load: Load, queue: SampleQueue, newSample: NewSample): Assignment | null {
    const { health } = this;
    const retry = queue.nextRetry();
    if (retry !== null) {
      if (retry.failedOn === undefined) return this.choose(load, retry, () => true);
      const healthy =
        this.choose(load, retry, (worker) => health.isHealthy(worker) && worker.id !== retry.failedOn) ??
        this.choose(load, retry, (worker) => health.isHealthy(worker));
      if (healthy !== null) return healthy;
    }
    if (newSample === 'due') return this.choose(load, null, () => true);
    if (newSample === 'later' || retry === null) return null;
    const noneHealthy = !this.workers.some((worker) => health.isHealthy(worker));
    return this.choose(load, retry, (worker) => noneHealthy || health.recentFailures(worker) < SUSPECT_FAILURES);
  }

  private choose(load: Load, retry: QueuedSample | null, fits: (worker: Worker) => boolean): Assignment | null {
    const { workers, health } = this;
    const capacity = workerCapacity(load, this.capabilities, workers.length);
    let best: Worker | null = null;
    for (let step = 0; step < workers.length; step++) {
      const worker = workers[(this.turn + step) % workers.length];
      if (!worker?.accepting || worker.samples.in_flight >= (best?.samples.in_flight ?? capacity)) continue;
      if (fits(worker) && health.admits(worker)) best = worker;
    }
    const [chosen, endpoint] = [best, best?.endpoint];
    if (!chosen || !endpoint) return null;
    this.turn = chosen.index + 1;
    return {
      retry,
      issue: (queued, plan) => {
        health.issued(queued.sample, chosen, endpoint);
        this.inFlight.issue(queued, chosen, endpoint, plan);
      },
    };
  }
}

/** Returns how many samples a worker may have. One that does not queue would start each at once, and crowd its GPU. */
export function workerCapacity(load: Load, { queuesSamples }: Capabilities, workerCount: number): number {
  return queuesSamples ? Number.POSITIVE_INFINITY : Math.ceil((load.concurrency ?? 1) / workerCount);
}
