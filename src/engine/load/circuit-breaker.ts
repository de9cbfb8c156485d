import type { SampleError } from '../protocol/attempt.js';
import { type FailureCause, POLICIES } from './failure-policy.js';

const FIRST_REST_MS = 100;
/** A faulty server fails at once, so a probe that has lasted this long lets the full load back in. */
const PROBE_PASSED_MS = 1000;
/** A dataset may have a long run of prompts that are too long, each with a message of its own. */
const DIFFERING_REJECTIONS = 256;
/** This many failures cover the longest streak, and older ones are forgotten. */
const FAILURES_KEPT = 4096;

export interface Failure {
  sample: number;
  cause: FailureCause;
  error: SampleError;
}

/** Why a worker is rested. */
export interface Outage extends Failure {
  /** When the failures of this cause began. */
  sinceMs: number;
  /** The number of the attempt whose failure began it. */
  attempt: number;
  restMs: number;
  /** The attempt that tests whether the worker has recovered, while it is in flight. */
  probe: { attempt: number; issuedMs: number } | null;
}

/**
 * Keeps one start of a worker from failing the whole queue. After a streak of failures the worker rests, and then gets
 * one sample at a time as a probe. Each probe that fails doubles the rest. Times are on the worker's own clock.
 */
export class CircuitBreaker {
  outage: Outage | null = null;
  /** The failures after which no later attempt has succeeded, by the attempt's number. */
  private readonly failures = new Map<number, Failure>();
  private readonly inFlight = new Set<number>();
  private issued = 0;
  private restUntilMs = 0;
  private hasSucceeded = false;
  private failuresSinceSuccess = 0;

  /** The failures since an attempt last succeeded. One that was issued after that attempt counts too, if it is the latest. */
  get recentFailures(): number {
    if (this.outage !== null) return this.failures.size;
    return Math.max(this.failuresSinceSuccess, Number(this.failures.has(this.issued - 1)));
  }

  /** Whether this sample has failed here, and no attempt that was issued after it has succeeded. */
  holdsFailureOf(sample: number): boolean {
    for (const failure of this.failures.values()) if (failure.sample === sample) return true;
    return false;
  }

  admits(atMs: number): boolean {
    const probe = this.outage?.probe;
    return atMs >= this.restUntilMs && (!probe || atMs - probe.issuedMs >= PROBE_PASSED_MS);
  }

  /** Returns the number by which to report the attempt's end. */
  issue(atMs: number): number {
    const attempt = this.issued++;
    this.inFlight.add(attempt);
    if (this.outage !== null) this.outage.probe ??= { attempt, issuedMs: atMs };
    return attempt;
  }

  succeeded(attempt: number): void {
    this.inFlight.delete(attempt);
    this.hasSucceeded = true;
    this.failuresSinceSuccess = 0;
    // A crashing server finishes its old requests while it fails new ones. Only a job's end relieves a shortage.
    const upTo = this.outage?.cause === 'shortage' ? this.issued : attempt;
    for (const failed of this.failures.keys()) if (failed < upTo) this.failures.delete(failed);
    if (this.outage !== null && this.outage.attempt < upTo) this.outage = null;
  }

  /** Notes the end of an attempt that was cancelled, or whose failure says nothing about the worker. */
  ended(attempt: number): void {
    this.inFlight.delete(attempt);
    if (this.outage?.probe?.attempt === attempt) this.outage.probe = null;
  }

  failed(attempt: number, failure: Failure, atMs: number): void {
    const { outage } = this;
    this.inFlight.delete(attempt);
    this.failuresSinceSuccess++;
    this.failures.set(attempt, failure).delete(attempt - FAILURES_KEPT);
    const wasProbe = outage?.probe != null && attempt >= outage.probe.attempt;
    if (outage === null ? !this.completesStreak(attempt, failure) : !wasProbe) return;
    this.outage = {
      ...failure,
      sinceMs: outage?.cause === failure.cause ? outage.sinceMs : atMs,
      attempt: outage?.attempt ?? attempt,
      restMs: outage === null ? FIRST_REST_MS : Math.min(2 * outage.restMs, POLICIES[failure.cause].longestRestMs),
      probe: null,
    };
    this.restUntil(atMs + this.outage.restMs);
  }

  restUntil(untilMs: number): void {
    this.restUntilMs = Math.max(this.restUntilMs, untilMs);
  }

  private completesStreak(attempt: number, { cause, error }: Failure): boolean {
    const { streak } = POLICIES[cause];
    if (cause === 'rejected') {
      const alike = this.streakAround(attempt, (other) => other.error.message === error.message);
      const differing = this.hasSucceeded ? null : this.streakAround(attempt, (other) => other.cause === cause);
      return alike.length >= streak || (differing?.length ?? 0) >= DIFFERING_REJECTIONS;
    }
    const { first, length } = this.streakAround(attempt, (other) => other.cause === cause);
    // A server that refuses new requests while it serves earlier ones is at its capacity, which is a measurement.
    const [oldest = first] = this.inFlight;
    return length >= streak && !(cause === 'overloaded' && oldest < first);
  }

  /** Failures come back sooner than replies, so the order in which attempts end would show streaks where there are none. */
  private streakAround(attempt: number, belongs: (failure: Failure) => boolean): { first: number; length: number } {
    const matches = (number: number): boolean => {
      const failure = this.failures.get(number);
      return failure !== undefined && belongs(failure);
    };
    let [first, last] = [attempt, attempt];
    while (matches(first - 1)) first--;
    while (matches(last + 1)) last++;
    return { first, length: last - first + 1 };
  }
}
