import type { Attempt } from '../protocol/attempt.js';
import type { Load } from '../protocol/load.js';
import { nowMs, Stopwatch } from '../util/clock.js';
import type { Alarm } from './alarm.js';
import { Arrivals } from './arrivals.js';
import type { FollowUps, QueuedSample, QueuedTurn, SampleSource } from './sample-source.js';

/**
 * Issuing gets this long in one turn of the event loop. Reading comes first: a reply that waits in its socket gets a
 * wrong timestamp, while a sample that waits here is only sent later.
 */
const SLICE_MS = 0.1;
/** With fewer samples in flight than this, a reply is seldom kept waiting, so the load is topped up at once. */
const FEW_IN_FLIGHT = 8;
/** Samples that end at once keep the load small for ever, and signals and clients must still get their turn. */
const LONGEST_TURN_MS = 20;

/** A stretch of a session at one load. */
export interface Stage {
  number: number;
  load: Load;
  /** When each sample is due, for a trace or a program's own schedule. */
  schedule?: Iterator<number>;
  /** This replaces the number in the seed of random arrivals, so that every configuration of a grid gets the same. */
  seedNumber?: number;
}

/** When the load has a sample that has never been issued. */
export type NewSample = 'due' | 'later' | 'none';

/** A worker's offer to take a sample. */
export interface Assignment {
  queued: QueuedSample;
  issue(plan: Pick<Attempt, 'stage' | 'plannedMs'>): void;
}

export interface Dispatcher {
  readonly inFlight: { readonly size: number };
  assign(load: Load, queue: SampleSource, newSample: NewSample): Assignment | null;
  assignFollowUp(load: Load, queued: QueuedTurn): Assignment | null;
}

export interface SchedulerParts {
  seed: number;
  dispatcher: Dispatcher;
  /** Its owner calls `pump` again whenever it fires. */
  alarm: Pick<Alarm, 'isSet' | 'set' | 'clear' | 'fire'>;
  /** Returns the total time for which stalls have held up the load. */
  stalledMs(atMs: number): number;
}

/** Issues the samples of a queue when the load pattern wants them, while there is a slot and a worker for them. */
export class Scheduler {
  /** Issuing time. It stands still while nothing may be issued, so arrivals resume without a burst. */
  readonly clock: Stopwatch;
  private arrivals: Arrivals;
  private stageStartMs = 0;
  /** The issuing time at which the queue was last asked for what is due. */
  private offeredUpToMs = 0;
  /** The time that issuing has taken in this turn of the event loop, or `null` if there has been none. */
  private turnMs: number | null = null;

  constructor(
    private readonly parts: SchedulerParts,
    readonly queue: SampleSource,
    public stage: Stage,
  ) {
    this.arrivals = new Arrivals(stage.load, parts.seed, stage.seedNumber ?? stage.number, stage.schedule);
    this.clock = new Stopwatch(parts.stalledMs);
  }

  get exhausted(): boolean {
    const { queue, arrivals } = this;
    if (queue.isExhausted(this.clock.read())) return true;
    return arrivals.nextMs === Number.POSITIVE_INFINITY && queue.retrying === 0 && !queue.followUps?.expected;
  }

  get queued(): number {
    const { planned, queued } = this.queue;
    if (planned !== null || this.stage.load.mode !== 'rate' || this.exhausted) return queued;
    // The backlog is estimated from the rate, since drawing each of its gaps could take longer than the gaps do.
    return Math.max(queued, Math.ceil((-this.nextDueInMs * this.stage.load.rate) / 1000));
  }

  /** The time until the next arrival, which is negative if that is late, and 0 in a closed loop. */
  get nextDueInMs(): number {
    const { nextMs } = this.arrivals;
    return nextMs === null ? 0 : this.stageStartMs + nextMs - this.clock.read();
  }

  /** Goes on with the same queue at another load. Arrivals that were still waiting are dropped, unless it has a schedule. */
  changeStage(stage: Stage): void {
    this.stage = stage;
    if (stage.schedule) return;
    this.stageStartMs = this.clock.read();
    this.arrivals = new Arrivals(stage.load, this.parts.seed, stage.number);
    this.parts.alarm.clear();
  }

  /** Issues what is due. If `open` is false, it stops the issuing clock instead. */
  pump(open: boolean): void {
    const { alarm, dispatcher } = this.parts;
    this.clock.set(open);
    if (!open) alarm.clear();
    const hasTime = (): boolean =>
      (this.turnMs ?? 0) < (dispatcher.inFlight.size < FEW_IN_FLIGHT ? LONGEST_TURN_MS : SLICE_MS);
    while (open && hasTime() && this.issueOne());
    if (open && this.queue.followUps) this.wakeForFollowUp(this.queue.followUps);
  }

  private issueOne(): boolean {
    const { queue, arrivals, stage } = this;
    const { dispatcher, alarm } = this.parts;
    const atMs = nowMs();
    const elapsedMs = this.clock.read(atMs);
    this.offeredUpToMs = elapsedMs;
    const slots = stage.load.concurrency ?? Number.POSITIVE_INFINITY;
    if (queue.isExhausted(elapsedMs) || dispatcher.inFlight.size >= slots) return false;
    if (queue.followUps) {
      if (this.issueFollowUp(queue.followUps, atMs, elapsedMs)) return true;
      if (dispatcher.inFlight.size + queue.followUps.waitingCount >= slots) return false;
    }
    const lateMs = arrivals.nextMs === null ? 0 : elapsedMs - this.stageStartMs - arrivals.nextMs;
    if (lateMs < 0 && !alarm.isSet) alarm.set(atMs - lateMs);
    if (lateMs < 0 && !arrivals.perSample) return false;
    const hasNew = queue.hasNew(elapsedMs) && arrivals.nextMs !== Number.POSITIVE_INFINITY;
    const assignment = dispatcher.assign(stage.load, queue, hasNew ? (lateMs < 0 ? 'later' : 'due') : 'none');
    if (assignment === null) return false;
    alarm.clear();
    const unscheduled = arrivals.perSample && assignment.queued.sample < queue.nextSample;
    if (!unscheduled) arrivals.take();
    this.issue(assignment, atMs, unscheduled ? 0 : lateMs);
    return true;
  }

  private issueFollowUp(followUps: FollowUps, atMs: number, elapsedMs: number): boolean {
    for (const queued of followUps.due(elapsedMs)) {
      const assignment = this.parts.dispatcher.assignFollowUp(this.stage.load, queued);
      if (assignment === null) continue;
      this.issue(assignment, atMs, elapsedMs - queued.turn.dueMs);
      return true;
    }
    return false;
  }

  private issue(assignment: Assignment, atMs: number, lateMs: number): void {
    this.queue.take(assignment.queued);
    assignment.issue({ stage: this.stage.number, plannedMs: atMs - lateMs });
    if (this.turnMs === null) setImmediate(() => this.endTurn());
    this.turnMs = (this.turnMs ?? 0) + nowMs() - atMs;
  }

  /** There is one alarm, so it is set for whichever comes first: the next follow-up or the next arrival. */
  private wakeForFollowUp(followUps: FollowUps): void {
    const elapsedMs = this.clock.read();
    // One that came due while this turn was issuing has not been offered yet.
    const followUpInMs = followUps.nextDueMs(this.offeredUpToMs) - elapsedMs;
    const { nextDueInMs } = this;
    if (followUpInMs < (nextDueInMs > 0 ? nextDueInMs : Number.POSITIVE_INFINITY))
      this.parts.alarm.set(nowMs() + followUpInMs);
  }

  private endTurn(): void {
    const cutShort = (this.turnMs ?? 0) >= SLICE_MS;
    this.turnMs = null;
    if (cutShort) this.parts.alarm.fire();
  }
}
