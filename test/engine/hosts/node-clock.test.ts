import { expect, test } from 'vitest';
import { NodeClock } from '../../../src/engine/hosts/remote/node-clock.js';

/** A ping to a node whose clock is `behindMs` behind, with these delays on the way there and back. */
function ping(clock: NodeClock, sentMs: number, behindMs: number, [thereMs, backMs]: [number, number]) {
  clock.add(sentMs, { atMs: sentMs + thereMs - behindMs, timeOfDayMs: 0 }, sentMs + thereMs + backMs);
}

test('the quickest ping sets the offset, so one that was held up does not', () => {
  const clock = new NodeClock();
  ping(clock, 1000, 500, [40, 1]);
  ping(clock, 2000, 500, [1, 1]);
  ping(clock, 3000, 500, [1, 90]);
  expect([clock.toSession(0), clock.roundTripMs]).toEqual([500, 2]);
});

test('a clock that drifts is followed, although no later ping is as quick', () => {
  const clock = new NodeClock();
  ping(clock, 0, 500, [1, 1]);
  ping(clock, 60_000, 503, [2, 2]);
  expect(clock.toSession(0)).toBe(503);
});
