import { expect, test } from 'vitest';
import { emptyReply } from '../../../../../src/engine/protocol/attempt.js';
import { MergedChunks } from '../../../../../src/engine/targets/http/timestamps/merged-chunks.js';

const read = (
  packets: number,
  chunks: number,
  { endsWithChunk = true, wasLate = true, settledMs = null as number | null } = {},
) => ({
  packets,
  chunks,
  endsWithChunk,
  wasLate,
  settledMs,
});

test.each([
  ['the head with the first chunk', [read(2, 1)], 0, 0],
  ['two packets of five chunks', [read(2, 10)], 5, 1],
  ['one packet of five chunks after a head of three packets', [read(3, 0, { endsWithChunk: false }), read(1, 5)], 0, 0],
  ['two later chunks', [read(1, 1), read(2, 2)], 1, 0],
  ['a burst in time', [read(4, 4, { wasLate: false })], 0, 0],
  ['the last chunk with the end', [read(1, 1), read(4, 1, { endsWithChunk: false, settledMs: 1 })], 0, 0],
  ['a chunk with a comment', [read(1, 1), read(2, 1, { endsWithChunk: false })], 1, 0],
])('reading %s', (_, reads, mergedChunks, mergedFirstChunks) => {
  const merged = new MergedChunks();
  let [total, surplus] = [0, 0];
  const takeMergedSegments = () => {
    const taken = surplus;
    surplus = 0;
    return taken;
  };
  for (const { packets, chunks, wasLate, ...reader } of reads) {
    total += chunks;
    surplus += packets - 1;
    merged.add({ wasLate, takeMergedSegments }, { ...reader, chunks: total });
  }
  const reply = emptyReply(0, null);
  merged.noteIn(reply);
  expect(reply).toMatchObject({ mergedChunks, mergedFirstChunks });
});
