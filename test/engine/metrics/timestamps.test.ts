import { expect, test } from 'vitest';
import { StageStats } from '../../../src/engine/metrics/stage-stats.js';
import { type Attempt, emptyReply, endedSampleOf, type Reply } from '../../../src/engine/protocol/attempt.js';
import { describeTimestamps } from '../../../src/engine/protocol/timestamp-words.js';

const ATTEMPT = { sample: 0, attempt: 1, stage: 0, worker: 'w0', plannedMs: 0, issuedMs: 0 } as Attempt;
const CHUNKS = Array.from({ length: 100 }, (_, index) => 10 + index);

function figuresOf(replies: (Partial<Reply> & { disturbed?: boolean })[]) {
  const stats = new StageStats();
  for (const { disturbed = false, ...given } of replies) {
    const reply = { ...emptyReply(200, null), sentMs: 0, chunkMs: CHUNKS, ...given };
    stats.add(endedSampleOf({ ...ATTEMPT, disturbed }, { status: 'completed', reply }));
  }
  return stats.figures({ durationMs: 1000, pausedMs: 0 });
}

const kernel = (mergedChunks: number, mergedFirstChunks = 0) => ({
  timingSource: 'kernel' as const,
  mergedChunks,
  mergedFirstChunks,
});
const userspace = { timingSource: 'userspace' as const };

test.each([
  ['jobs', [{}], null, null, null],
  ['a few merged chunks', [kernel(0), kernel(2)], 'kernel', 2, null],
  ['many merged chunks', [kernel(1), kernel(9)], 'kernel', 10, expect.stringContaining('5% of chunks')],
  ['a merged first chunk', [kernel(0), kernel(1, 1)], 'kernel', 1, expect.stringContaining('; 50% of first chunks')],
  ['TLS', [userspace], 'userspace', null, expect.stringContaining('when benchtop read')],
  ['both sources', [kernel(1), userspace, kernel(0)], 'mixed', 1, expect.stringContaining('only some replies')],
  ['a reply that counts in no timing', [kernel(0), { ...kernel(99), disturbed: true }], 'kernel', 0, null],
])('the timestamps of %s are counted and described', (_, replies, source, merged, line) => {
  const figures = figuresOf(replies);
  expect([figures.timing_source, figures.merged_chunks, describeTimestamps(figures)]).toEqual([source, merged, line]);
});

test('calm stages do not hide the stage in which chunks were merged', () => {
  const [calm, busy] = [Array(50).fill(kernel(0)), [kernel(10)]];
  const report = { ...figuresOf([...calm, ...busy]), stages: [figuresOf(calm), figuresOf(busy)] };
  expect(describeTimestamps(report)).toContain('in the worst stage, 10% of chunks');
});
