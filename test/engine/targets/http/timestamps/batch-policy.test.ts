import { expect, test } from 'vitest';
import { BatchPolicy } from '../../../../../src/engine/targets/http/timestamps/batch-policy.js';

/** Plays a tenth of a second of a closed loop, and returns the decision at its end. */
function play(policy: BatchPolicy, endMs: number, { streams = 64, gapMs = 20, replyMs = 2000 }) {
  for (let left = (streams * 100) / gapMs; left > 0; left--) policy.noteRead(gapMs);
  for (let left = Math.floor((streams * 100) / replyMs); left > 0; left--) policy.noteReply(replyMs);
  return policy.shouldBatch(endMs);
}

test.each([
  ['many streams', {}, true],
  ['many fast streams', { gapMs: 5 }, true],
  ['few streams', { streams: 8 }, false],
  ['chunks so close that a batch would merge them', { gapMs: 2 }, false],
  ['replies so short that a closed loop would lose throughput', { replyMs: 200 }, false],
])('%s: %o is read in batches: %s', (_, load, expected) => {
  expect(play(new BatchPolicy(), 100, load)).toBe(expected);
});

test('a decision holds for a tenth of a second, and batches end when the load does', () => {
  const policy = new BatchPolicy();
  expect([play(policy, 100, {}), policy.shouldBatch(150), policy.shouldBatch(200)]).toEqual([true, true, false]);
});

test('batches end when they merge chunks, although the reads that remain are far apart', () => {
  const policy = new BatchPolicy();
  expect(play(policy, 100, {})).toBe(true);
  policy.noteMerged(100);
  expect(play(policy, 200, {})).toBe(false);
});
