import type { SampleError } from '../protocol/attempt.js';
import type { FailureCause } from './failure-cause.js';

const FIRST_REST_MS = 100;
/** A faulty server fails at once, so a probe that has lasted this long lets the full load back in. */
const PROBE_PASSED_MS = 1000;
/** Enough for any streak below. Older failures are forgotten. */
const FAILURES_KEPT = 4096;

interface Policy {
  /** This many attempts in a row, in the order in which they were issued, must fail before the worker is rested. */
  streak: number;
  longestRestMs: number;
}

const POLICIES: Record<FailureCause, Policy> = {
  unreachable: { streak: 1, longestRestMs: 500 },
  broken: { streak: 5, longestRestMs: 2000 },
  overloaded: { streak: 5, longestRestMs: 5000 },
  rejected: { streak: 32, longestRestMs: 2000 },
  shortage: { streak: 1, longestRestMs: 2000 },
  job: { streak: 5, longestRestMs: 60_000 },
};

export interface Failure {
  cause: FailureCause;
  error: SampleError;
}

/** Why a worker is rested. */
export interface Outage extends Failure {
  sinceMs: number;
  /** The number of the attempt whose failure began it. */
  attempt: number;
  restMs: number;
  /** The attempt that tests whether the worker is well again, while it is in flight. */
  probe: { attempt: number; issuedMs: number } | null;
}

/**
 * Keeps one start of a worker from failing the whole queue. After a streak of failures the worker rests, and then gets
 * one sample at a time as a probe. Each probe that fails doubles the rest. Times are on the worker's own clock.
 */
export class CircuitBreaker {
  outage: Outage | null = null;
  /** The failures since an attempt last succeeded, by the attempt's number. */
  private readonly failures = new Map<number, Failure>();
  private issued = 0;
  private restUntilMs = 0;

  get recentFailures(): number {
    return this.failures.size;
  }

  admits(atMs: number): boolean {
    const probe = this.outage?.probe;
    return atMs >= this.restUntilMs && (!probe || atMs - probe.issuedMs >= PROBE_PASSED_MS);
  }

  /** Returns the number by which to report the attempt's end. */
  issue(atMs: number): number {
    const attempt = this.issued++;
    if (this.outage !== null) this.outage.probe ??= { attempt, issuedMs: atMs };
    return attempt;
  }

  succeeded(attempt: number): void {
    // A server that is shutting down finishes its old requests while it refuses new ones.
    if (this.outage !== null && attempt < this.outage.attempt) return;
    this.failures.clear();
    this.outage = null;
  }

  /** For an attempt that was cancelled, or whose failure says nothing about the worker. */
  ended(attempt: number): void {
    if (this.outage?.probe?.attempt === attempt) this.outage.probe = null;
  }

  /** `sameMessage` counts only failures with the same message towards the streak. */
  failed(attempt: number, failure: Failure, atMs: number, sameMessage: boolean): void {
    const { outage, failures } = this;
    const { streak, longestRestMs } = POLICIES[failure.cause];
    failures.set(attempt, failure).delete(attempt - FAILURES_KEPT);
    if (outage === null) {
      if (this.streakAround(attempt, failure, sameMessage) < streak) return;
      this.outage = { ...failure, sinceMs: atMs, attempt, restMs: FIRST_REST_MS, probe: null };
      this.restUntil(atMs + FIRST_REST_MS);
    } else if (outage.probe !== null && attempt >= outage.probe.attempt) {
      this.outage = { ...outage, ...failure, restMs: Math.min(2 * outage.restMs, longestRestMs), probe: null };
      this.restUntil(atMs + this.outage.restMs);
    }
  }

  restUntil(untilMs: number): void {
    this.restUntilMs = Math.max(this.restUntilMs, untilMs);
  }

  /** Failures come back sooner than replies, so the order in which attempts end would show streaks where there are none. */
  private streakAround(attempt: number, { cause, error }: Failure, sameMessage: boolean): number {
    const matches = (other: Failure | undefined): boolean =>
      other?.cause === cause && (!sameMessage || other.error.message === error.message);
    let [first, last] = [attempt, attempt];
    while (matches(this.failures.get(first - 1))) first--;
    while (matches(this.failures.get(last + 1))) last++;
    return last - first + 1;
  }
}
