import type { EndedSample, TurnPlace } from '../protocol/attempt.js';
import type { Row } from '../protocol/dataset.js';
import type { Work } from './eta/step-time.js';

export interface QueuedSample {
  sample: number;
  /** Attempts count from 1. */
  attempt: number;
  /** How many more attempts it gets if this one fails. */
  retries: number;
  /** The worker on which the attempt before it failed. */
  failedOn?: string;
  /** When the server's `Retry-After` allows it to be sent. */
  notBeforeMs?: number;
  turn?: TurnDetails;
}

export type QueuedTurn = QueuedSample & { turn: TurnDetails };

/** What a sample has if it is a turn of a conversation. */
interface TurnDetails {
  place: TurnPlace;
  /** The worker that served the turn before. */
  worker: string | null;
  dueMs: number;
  /** It is the first since `continue`, so its history may have left the server's cache. */
  resumed: boolean;
  /** Builds the request. `added` is the part of its input that earlier turns have not sent. */
  request(): { number: number; row: Row; added: unknown };
}

/** The samples that follow earlier ones. They have due times of their own, and take none of the load's arrivals. */
export interface FollowUps {
  /** Each that waits keeps a slot of the concurrency. */
  readonly waitingCount: number;
  /** Whether any waits, or will follow a sample in flight. */
  readonly expected: boolean;
  due(elapsedMs: number): Iterable<QueuedTurn>;
  nextDueMs(afterMs: number): number;
}

/** Decides which sample runs next. `elapsedMs` is always the time for which samples have been issued. */
export interface SampleSource {
  /** The id from which this source counts. */
  readonly firstSample: number;
  /** The id after the highest that has been issued. */
  readonly nextSample: number;
  /** The number of its samples, or `null` if it ends by time. */
  readonly planned: number | null;
  /** The number of samples that are known to wait, including retries. */
  readonly queued: number;
  /** The number of them that have been issued before. */
  readonly retrying: number;
  /** The step was cut short, so the source hands out nothing more. */
  closed: boolean;
  readonly followUps?: FollowUps;
  /** The dataset's next row, if that is not the one of `nextSample`. */
  readonly nextRow?: number;

  /** Whether there is no sample to issue. Only a retry or an added job can change that. */
  isExhausted(elapsedMs: number): boolean;
  /** Whether any sample is left besides the retries. */
  hasNew(elapsedMs: number): boolean;
  nextRetry(): QueuedSample | null;
  /** Lists the samples that may start, besides the retries, in their order. */
  upcoming(): Iterable<QueuedSample>;
  /** Takes a sample from `nextRetry`, `upcoming` or the follow-ups out of the queue. */
  take(queued: QueuedSample): void;
  /** Queues a failed sample again. Returns false if the time for issuing is over. */
  addRetry(retry: QueuedSample, elapsedMs: number): boolean;
  /** Queues a sample again after its attempt `attempt`, at the user's wish. Returns false if the time is over. */
  rerun(sample: number, attempt: number, elapsedMs: number): boolean;
  /** A source whose next sample depends on results is told here when a sample's last attempt has ended. */
  ended?(sample: EndedSample, elapsedMs: number): void;
  /** Returns the sample that must succeed before a queued one can run. */
  blockerOf?(sample: number): number | undefined;

  /** Returns the sample that has `place` others before it. */
  peek(place: number): Pick<QueuedSample, 'sample' | 'attempt'> | null;
  holds(sample: number): boolean;
  /** How far along the source is, from 0 to 1, with `ended` samples over. */
  progress(elapsedMs: number, ended: number): number;
  workLeft(elapsedMs: number): Work;
}
