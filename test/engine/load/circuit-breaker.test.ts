import { expect, test } from 'vitest';
import { CircuitBreaker } from '../../../src/engine/load/circuit-breaker.js';
import type { FailureCause } from '../../../src/engine/load/failure-policy.js';

function fail(breaker: CircuitBreaker, cause: FailureCause, times: number, atMs = 0, message = (_: number) => 'no') {
  for (let index = 0; index < times; index++)
    breaker.failed(
      breaker.issue(atMs),
      { sample: index, cause, error: { kind: cause, message: message(index) } },
      atMs,
    );
}

test('a streak rests the worker, each failed probe doubles the rest, and a success ends it', () => {
  const breaker = new CircuitBreaker();
  fail(breaker, 'broken', 4);
  expect(breaker.admits(0)).toBe(true);
  fail(breaker, 'broken', 1);
  expect([breaker.admits(99), breaker.admits(100)]).toEqual([false, true]);
  fail(breaker, 'broken', 1, 100);
  expect([breaker.admits(299), breaker.admits(300)]).toEqual([false, true]);
  const probe = breaker.issue(300);
  expect([breaker.admits(1299), breaker.admits(1300)]).toEqual([false, true]);
  breaker.succeeded(probe);
  expect([breaker.outage, breaker.admits(301)]).toEqual([null, true]);
});

test('failures between attempts that are still in flight are no streak', () => {
  const breaker = new CircuitBreaker();
  for (let index = 0; index < 20; index++) {
    breaker.issue(0);
    fail(breaker, 'broken', 1);
  }
  expect(breaker.outage).toBeNull();
});

test('refusals rest a server only if it serves nothing meanwhile', () => {
  const [busy, refusing] = [new CircuitBreaker(), new CircuitBreaker()];
  busy.issue(0);
  for (const breaker of [busy, refusing]) fail(breaker, 'overloaded', 50);
  expect([busy.outage, refusing.outage?.cause]).toEqual([null, 'overloaded']);
});

test('rejections with different messages take a much longer streak', () => {
  const breaker = new CircuitBreaker();
  fail(breaker, 'rejected', 255, 0, String);
  expect(breaker.outage).toBeNull();
  fail(breaker, 'rejected', 1);
  expect(breaker.outage?.cause).toBe('rejected');
});

test('the time of an outage starts again when its cause changes', () => {
  const breaker = new CircuitBreaker();
  fail(breaker, 'overloaded', 5);
  fail(breaker, 'unreachable', 1, 15_000);
  expect(breaker.outage).toMatchObject({ cause: 'unreachable', sinceMs: 15_000 });
});

test('the success of an earlier attempt clears a later failure only once another attempt is under way', () => {
  const breaker = new CircuitBreaker();
  const earlier = breaker.issue(0);
  fail(breaker, 'broken', 1);
  breaker.succeeded(earlier);
  expect(breaker.recentFailures).toBe(1);
  breaker.issue(0);
  expect(breaker.recentFailures).toBe(0);
});

test("a sample's failure is held until an attempt that was issued after it succeeds", () => {
  const breaker = new CircuitBreaker();
  const [earlier, failing, later] = [breaker.issue(0), breaker.issue(0), breaker.issue(0)];
  breaker.failed(failing, { sample: 7, cause: 'broken', error: { kind: 'http_500', message: 'no' } }, 0);
  breaker.succeeded(earlier);
  expect([breaker.holdsFailureOf(7), breaker.holdsFailureOf(8)]).toEqual([true, false]);
  breaker.succeeded(later);
  expect(breaker.holdsFailureOf(7)).toBe(false);
});
