import type { Load } from '../protocol/load.js';
import type { InFlightSamples } from '../session/in-flight-samples.js';
import { nowMs, Stopwatch } from '../util/clock.js';
import { Alarm } from './alarm.js';
import { Arrivals } from './arrivals.js';
import type { Router } from './router.js';
import type { SampleQueue } from './sample-queue.js';
import type { WorkerHealth } from './worker-health.js';

/**
 * The time for issuing in one turn of the event loop. Reading comes first: a reply that waits in its socket gets a wrong
 * stamp, while a sample that waits here is only sent later.
 */
const SLICE_MS = 0.1;
/** So few replies are seldom kept waiting, so a small load is made whole at once. */
const FEW_IN_FLIGHT = 8;
/** Samples that end at once keep the load small for ever, and signals and watchers must still get their turn. */
const LONGEST_TURN_MS = 20;

/** A stretch of a session at one load. */
export interface Stage {
  number: number;
  load: Load;
  /** When each sample is due, for a load that has times of its own. */
  schedule?: Iterator<number>;
}

export interface SchedulerParts {
  seed: number;
  flights: InFlightSamples;
  router: Router;
  health: WorkerHealth;
  /** The total time for which stalls have held up the load. */
  stalledMs(atMs: number): number;
  wake(): void;
}

/** Issues the samples of a queue when the load pattern wants them, while there is a slot and a worker for them. */
export class Scheduler {
  /** Issuing time. It stands still while nothing may be issued, so arrivals go on without a burst. */
  readonly clock: Stopwatch;
  private arrivals: Arrivals;
  /** When the stage started, on `clock`. */
  private stageMs = 0;
  private readonly alarm = new Alarm(() => this.parts.wake());
  /** What issuing has taken in this turn of the event loop, or `null` if there has been none. */
  private spentMs: number | null = null;

  constructor(
    private readonly parts: SchedulerParts,
    readonly queue: SampleQueue,
    public stage: Stage,
  ) {
    this.arrivals = new Arrivals(stage.load, parts.seed, stage.number, stage.schedule);
    this.clock = new Stopwatch(parts.stalledMs);
  }

  /** Goes on with the same queue at another load. Arrivals that were still waiting are dropped. */
  restage(stage: Stage): void {
    this.stage = stage;
    this.stageMs = this.clock.read();
    this.arrivals = new Arrivals(stage.load, this.parts.seed, stage.number);
    this.alarm.clear();
  }

  get spent(): boolean {
    const { queue, arrivals } = this;
    return queue.isSpent(this.clock.read()) || (arrivals.nextMs === Number.POSITIVE_INFINITY && queue.waiting === 0);
  }

  get queued(): number {
    const { planned, issued, waiting } = this.queue;
    if (planned !== null) return Math.max(0, planned - issued) + waiting;
    if (this.stage.load.mode !== 'rate' || this.spent) return waiting;
    // The backlog is estimated from the rate, since drawing each of its gaps could take longer than the gaps do.
    const behindMs = this.clock.read() - this.stageMs - (this.arrivals.nextMs ?? 0);
    return Math.max(waiting, Math.ceil((behindMs * this.stage.load.rate) / 1000));
  }

  /** Issues what is due, or with `open` false, stops the clock. */
  pump(open: boolean): void {
    this.clock.set(open);
    if (!open) this.alarm.clear();
    const mayGoOn = (): boolean =>
      (this.spentMs ?? 0) < (this.parts.flights.size < FEW_IN_FLIGHT ? LONGEST_TURN_MS : SLICE_MS);
    while (open && mayGoOn() && this.issueOne());
  }

  private issueOne(): boolean {
    const { queue, arrivals, stage } = this;
    const { flights, router, health } = this.parts;
    const atMs = nowMs();
    const elapsedMs = this.clock.read(atMs);
    if (queue.isSpent(elapsedMs) || flights.size >= (stage.load.concurrency ?? Number.POSITIVE_INFINITY)) return false;
    const lateMs = arrivals.nextMs === null ? 0 : elapsedMs - this.stageMs - arrivals.nextMs;
    if (lateMs < 0 && !this.alarm.isSet) this.alarm.set(atMs - lateMs);
    if (lateMs < 0 && !arrivals.personal) return false;
    const hasNew = queue.hasNew(elapsedMs) && arrivals.nextMs !== Number.POSITIVE_INFINITY;
    const { worker, retry = null } =
      router.assign(stage.load, queue, hasNew ? (lateMs < 0 ? 'later' : 'due') : 'none') ?? {};
    if (!worker?.endpoint) return false;
    this.alarm.clear();
    const unscheduled = arrivals.personal && retry !== null;
    if (!unscheduled) arrivals.take();
    const ticket = queue.take(retry);
    health.issued(ticket.sample, worker, worker.endpoint);
    flights.issue(ticket, worker, worker.endpoint, {
      stage: stage.number,
      plannedMs: unscheduled ? atMs : atMs - lateMs,
    });
    this.spend(nowMs() - atMs);
    return true;
  }

  private spend(durationMs: number): void {
    if (this.spentMs === null) setImmediate(() => this.nextTurn());
    this.spentMs = (this.spentMs ?? 0) + durationMs;
  }

  private nextTurn(): void {
    const cutShort = (this.spentMs ?? 0) >= SLICE_MS;
    this.spentMs = null;
    if (cutShort) this.parts.wake();
  }
}
