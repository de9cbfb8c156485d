import type { Attempt } from '../protocol/attempt.js';
import type { Capabilities } from '../protocol/capabilities.js';
import type { Endpoint } from '../protocol/endpoint.js';
import type { Load } from '../protocol/load.js';
import type { Warning } from '../protocol/report.js';
import type { GpuGrant } from '../workers/gpu-allocator.js';
import type { Worker } from '../workers/worker.js';
import type { JobPlacement } from './job-placement.js';
import type { QueuedSample, QueuedTurn, SampleSource } from './sample-source.js';
import type { Assignment, Dispatcher, NewSample } from './scheduler.js';
import type { WorkerHealth } from './worker-health.js';

/** After this many failures in a row, a worker gets no retries while a healthy one could take them later. */
const SUSPECT_FAILURES = 2;

interface InFlight {
  readonly size: number;
  issue(
    queued: QueuedSample,
    worker: Worker,
    endpoint: Endpoint,
    plan: Pick<Attempt, 'stage' | 'plannedMs' | 'disturbed'>,
    grant: GpuGrant | null,
  ): void;
}

const TURNS_RESUMED: Warning = {
  code: 'turns_resumed',
  message:
    "The session was continued in the middle of some conversations.\nThe first resumed turn of each is left out of the timings, since the server's cache may have been cold. To time every turn, start a new session.",
};

/**
 * Chooses the next sample and its worker: the one with the fewest in flight, and among equals each in turn. Retries go
 * first, but to a healthy worker, so that one fault does not use up all the attempts of a sample.
 */
export class Router implements Dispatcher {
  private rotation = 0;
  /** The conversations whose next turn has waited for a paused worker. That turn is disturbed. */
  private readonly heldByPause = new Set<number>();

  constructor(
    private readonly workers: readonly Worker[],
    private readonly capabilities: Capabilities,
    private readonly health: WorkerHealth,
    readonly inFlight: InFlight,
    /** Jobs that run on GPUs start only where this finds room. */
    private readonly placement: JobPlacement | null,
    private readonly warn: (warning: Warning) => void,
  ) {}

  assign(load: Load, queue: SampleSource, newSample: NewSample): Assignment | null {
    const { health, placement } = this;
    const retry = queue.nextRetry();
    if (retry !== null) {
      if (retry.failedOn === undefined) return this.choose(load, retry, () => true);
      const healthy =
        this.choose(load, retry, (worker) => health.isHealthy(worker) && worker.id !== retry.failedOn) ??
        this.choose(load, retry, (worker) => health.hasRecoveredFrom(retry.sample, worker));
      if (healthy !== null) return healthy;
      if (placement?.describeWait(retry) && placement.holdsUpOthers(retry)) return null;
    }
    if (newSample === 'later') return null;
    for (const queued of newSample === 'due' ? (placement?.candidates(queue) ?? queue.upcoming()) : []) {
      const assignment = this.choose(load, queued, () => true);
      if (assignment !== null || placement === null) return assignment;
    }
    if (retry === null) return null;
    const noneHealthy = !this.workers.some((worker) => health.isHealthy(worker));
    return this.choose(load, retry, (worker) => noneHealthy || health.recentFailures(worker) < SUSPECT_FAILURES);
  }

  /** A conversation stays on its worker, and waits out a pause. It moves if that worker is down, held or failing. */
  assignFollowUp(load: Load, queued: QueuedTurn): Assignment | null {
    const { health, heldByPause } = this;
    const { worker: ownId, place } = queued.turn;
    const own = this.workers.find(({ id }) => id === ownId);
    if (own?.paused && !own.isDown) {
      heldByPause.add(place.conversation);
      return null;
    }
    const stays = own?.accepting && health.admits(own);
    // A first turn has no history in the cache, so it is retried elsewhere at once.
    const isFailing = stays && queued.failedOn && (place.turn === 0 || health.recentFailures(own) >= SUSPECT_FAILURES);
    // A conversation must not move the rotation, which spreads the new ones.
    const { rotation } = this;
    const assignment =
      (isFailing && this.choose(load, queued, (worker) => worker !== own && health.isHealthy(worker))) ||
      this.choose(load, queued, (worker) => !stays || worker === own);
    if (stays) this.rotation = rotation;
    return assignment;
  }

  private choose(load: Load, queued: QueuedSample, fits: (worker: Worker) => boolean): Assignment | null {
    const { workers, health, placement } = this;
    const capacity = workerCapacity(load, this.capabilities, workers.length);
    const isOpen = (worker: Worker): boolean =>
      worker.accepting && worker.samples.in_flight < capacity && worker.isReachable && health.admits(worker);
    const inTurn = workers.slice(this.rotation).concat(workers.slice(0, this.rotation));
    const byLoad = (a: Worker, b: Worker): number => a.samples.in_flight - b.samples.in_flight;
    const grant = placement?.grant(queued, inTurn.filter(isOpen).sort(byLoad), fits) ?? null;
    const chosen =
      placement === null ? leastLoaded(inTurn, (worker) => isOpen(worker) && fits(worker)) : grant?.workers[0];
    const endpoint = chosen?.endpoint;
    if (!chosen || !endpoint) return null;
    this.rotation = chosen.index + 1;
    return {
      queued,
      issue: ({ stage, plannedMs }) => {
        health.issued(queued.sample, chosen, endpoint);
        const { turn } = queued;
        if (turn?.resumed) this.warn(TURNS_RESUMED);
        const disturbed = turn !== undefined && (this.heldByPause.delete(turn.place.conversation) || turn.resumed);
        this.inFlight.issue(queued, chosen, endpoint, { stage, plannedMs, disturbed }, grant);
      },
    };
  }
}

/** There may be hundreds of workers, so only one that beats the best so far is tested. The first among equals wins. */
function leastLoaded(workers: Worker[], isWanted: (worker: Worker) => boolean): Worker | undefined {
  let best: Worker | undefined;
  for (const worker of workers)
    if ((best === undefined || worker.samples.in_flight < best.samples.in_flight) && isWanted(worker)) best = worker;
  return best;
}

/** Returns how many samples a worker may have. One that does not queue would start each at once, and crowd its GPU. */
export function workerCapacity(load: Load, { queuesSamples }: Capabilities, workerCount: number): number {
  return queuesSamples || load.mode === 'gpu-pool'
    ? Number.POSITIVE_INFINITY
    : Math.ceil((load.concurrency ?? 1) / workerCount);
}
