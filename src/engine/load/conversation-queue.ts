import type { EndedSample } from '../protocol/attempt.js';
import { type Dataset, turnCount } from '../protocol/dataset.js';
import type { Plan } from '../protocol/plan.js';
import { nowMs } from '../util/clock.js';
import { BenchtopError } from '../util/errors.js';
import { seededRandom } from '../util/random.js';
import { type Conversation, type ConversationsSoFar, replyText, turnRow } from './conversation.js';
import type { Work } from './eta/step-time.js';
import type { FollowUps, QueuedSample, QueuedTurn, SampleSource } from './sample-source.js';

interface Entry extends Conversation {
  /** When its next turn is due, in issuing time. */
  dueMs: number;
  resumed?: boolean;
  found?: ReturnType<Dataset['rowFor']>;
}

/**
 * Hands out the turns of conversations. Each turn is a sample, and `samples` numbers them and says when there have been
 * enough. A conversation claims its turns as it starts, so a count of samples cuts only the last one short.
 */
export class ConversationQueue implements SampleSource, FollowUps {
  readonly followUps: FollowUps = this;
  nextRow: number;
  private claimedTurns: number;
  private unsentTurns: number;
  /** The conversations between two turns, in the order of their due times. */
  private readonly waiting: Entry[];
  private readonly inFlight = new Map<number, Entry>();
  private readonly offers = new WeakMap<QueuedSample, Entry>();
  private starting: Entry | null = null;

  constructor(
    private readonly samples: SampleSource,
    private readonly dataset: Dataset,
    private readonly plan: Pick<Plan, 'seed' | 'conversations' | 'patience'>,
    { next = 0, claimedTurns = 0, unsentTurns = 0, open = [] }: Partial<ConversationsSoFar>,
    /** Think times are drawn from this conversation on, so that each configuration of a grid gets the same. */
    private readonly firstRow = 0,
  ) {
    this.nextRow = next;
    this.claimedTurns = claimedTurns;
    this.unsentTurns = unsentTurns;
    this.waiting = open.map((conversation) => ({
      ...conversation,
      dueMs: 0,
      resumed: conversation.replies.length > 0,
    }));
  }

  get firstSample(): number {
    return this.samples.firstSample;
  }

  get nextSample(): number {
    return this.samples.nextSample;
  }

  get closed(): boolean {
    return this.samples.closed;
  }

  set closed(closed: boolean) {
    this.samples.closed = closed;
  }

  get planned(): number | null {
    const { planned } = this.samples;
    return planned === null ? null : Math.max(this.nextSample - this.firstSample, planned - this.unsentTurns);
  }

  get queued(): number {
    return Math.max(0, this.samples.queued - this.unsentTurns) + this.retries().length;
  }

  get retrying(): number {
    return this.retries().length;
  }

  get waitingCount(): number {
    return this.waiting.length;
  }

  get expected(): boolean {
    if (this.waiting.length > 0) return true;
    for (const { replies, endsAfter } of this.inFlight.values()) if (replies.length + 1 < endsAfter) return true;
    return false;
  }

  isExhausted(elapsedMs: number): boolean {
    if (this.samples.workLeft(elapsedMs).maxMs === 0) return true;
    if (!this.samples.hasNew(elapsedMs)) return this.retrying === 0;
    return !this.hasNew(elapsedMs) && !this.expected;
  }

  hasNew(elapsedMs: number): boolean {
    return this.samples.hasNew(elapsedMs) && this.unclaimedTurns > 0;
  }

  /** A retried turn is a follow-up, since its conversation keeps its slot and its worker. */
  nextRetry(): null {
    return null;
  }

  upcoming(): QueuedSample[] {
    if (this.starting === null) {
      const found = this.dataset.rowFor(this.nextRow);
      const turns = Math.min(turnCount(found.row), this.unclaimedTurns);
      this.starting = {
        conversation: this.nextRow,
        turns,
        endsAfter: turns,
        replies: [],
        worker: null,
        retry: null,
        dueMs: 0,
        found,
      };
    }
    return [this.offer(this.starting)];
  }

  *due(elapsedMs: number): Generator<QueuedTurn> {
    const mayGoOn = this.samples.hasNew(elapsedMs);
    for (const entry of this.waiting) {
      if (entry.dueMs > elapsedMs) return;
      if (mayGoOn || entry.retry !== null) yield this.offer(entry);
    }
  }

  nextDueMs(afterMs: number): number {
    return this.waiting.find(({ dueMs }) => dueMs > afterMs)?.dueMs ?? Number.POSITIVE_INFINITY;
  }

  take(queued: QueuedSample): void {
    const entry = this.offers.get(queued) as Entry;
    if (entry.retry === null) this.samples.take(queued);
    if (entry === this.starting) {
      this.starting = null;
      this.nextRow++;
      this.claimedTurns += entry.turns;
    } else this.waiting.splice(this.waiting.indexOf(entry), 1);
    entry.retry = null;
    entry.resumed = false;
    this.inFlight.set(queued.sample, entry);
  }

  addRetry(retry: QueuedSample, elapsedMs: number): boolean {
    const entry = this.inFlight.get(retry.sample);
    if (entry === undefined || this.samples.workLeft(elapsedMs).maxMs === 0) return false;
    this.inFlight.delete(retry.sample);
    Object.assign(entry, { retry, worker: retry.failedOn ?? entry.worker });
    this.wait(entry, elapsedMs + Math.max(0, (retry.notBeforeMs ?? 0) - nowMs()));
    return true;
  }

  rerun(sample: number, attempt: number, elapsedMs: number): boolean {
    if (this.inFlight.has(sample)) return this.addRetry({ sample, attempt: attempt + 1, retries: 0 }, elapsedMs);
    throw new BenchtopError(
      'Its conversation has ended. Once the session has ended too, run: benchtop continue --retry-failed',
    );
  }

  ended(sample: EndedSample, elapsedMs: number): void {
    const entry = this.inFlight.get(sample.sample);
    if (entry === undefined) return;
    this.inFlight.delete(sample.sample);
    const turnsLeft = entry.endsAfter - entry.replies.push(replyText(sample));
    entry.worker = sample.worker;
    if (sample.status !== 'completed') this.unsentTurns += turnsLeft;
    // The user has been thinking since the reply ended, which may have been a while before it was handled.
    else if (turnsLeft > 0) this.wait(entry, elapsedMs - (nowMs() - (sample.ended_ms ?? 0)) + this.thinkMs(entry));
  }

  /** A turn gets its id only as it is sent, so only the retries can be listed. */
  peek(place: number): QueuedSample | null {
    return this.retries()[place] ?? null;
  }

  holds(sample: number): boolean {
    return this.retries().some((each) => each.sample === sample);
  }

  progress(elapsedMs: number, ended: number): number {
    return this.samples.progress(elapsedMs, ended + this.unsentTurns);
  }

  workLeft(elapsedMs: number): Work {
    const work = this.samples.workLeft(elapsedMs);
    return { ...work, samples: Math.max(0, work.samples - this.unsentTurns) + this.retrying };
  }

  private get unclaimedTurns(): number {
    return (this.samples.planned ?? Number.POSITIVE_INFINITY) - this.claimedTurns;
  }

  private retries(): QueuedSample[] {
    return this.waiting.flatMap(({ retry }) => retry ?? []);
  }

  private wait(entry: Entry, dueMs: number): void {
    entry.dueMs = dueMs;
    this.waiting.splice(this.waiting.findLastIndex((each) => each.dueMs <= dueMs) + 1, 0, entry);
  }

  private thinkMs({ conversation, replies }: Entry): number {
    const [least, most] = this.plan.conversations?.think_ms ?? [0, 0];
    if (least === most) return least;
    return (
      least +
      (most - least) * seededRandom(this.plan.seed, `think time ${conversation - this.firstRow} ${replies.length}`)()
    );
  }

  private offer(entry: Entry): QueuedTurn {
    const { conversation, turns, replies, worker, dueMs, resumed = false } = entry;
    const queued: QueuedTurn = {
      ...(entry.retry ?? { sample: this.nextSample, attempt: 1, retries: this.plan.patience.retries }),
      turn: {
        place: { conversation, turn: replies.length, turns },
        worker,
        dueMs,
        resumed,
        request: () => {
          entry.found ??= this.dataset.rowFor(conversation);
          return { number: entry.found.number, ...turnRow(entry.found.row, replies) };
        },
      },
    };
    this.offers.set(queued, entry);
    return queued;
  }
}
