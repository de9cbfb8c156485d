import { expect, test } from 'vitest';
import { StageStats } from '../../../src/engine/metrics/stage-stats.js';
import { type Attempt, emptyReply, endedSampleOf, type Reply } from '../../../src/engine/protocol/attempt.js';
import { describeTimestamps } from '../../../src/engine/wording/timestamp.js';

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
  ['merged chunks', [kernel(1), kernel(9, 1)], 'kernel', 10, null],
  ['TLS', [userspace], 'userspace', null, expect.stringContaining('when benchtop read')],
  ['both sources', [kernel(1), userspace, kernel(0)], 'mixed', 1, expect.stringContaining('only some replies')],
  ['a reply that counts in no timing', [kernel(0), { ...kernel(99), disturbed: true }], 'kernel', 0, null],
])('the timestamps of %s are counted and described', (_, replies, source, merged, line) => {
  const figures = figuresOf(replies);
  expect([figures.timing_source, figures.merged_chunks, describeTimestamps(figures)]).toEqual([source, merged, line]);
});
