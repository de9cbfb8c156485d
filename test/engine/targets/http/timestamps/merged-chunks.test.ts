import { expect, test } from 'vitest';
import { emptyReply } from '../../../../../src/engine/protocol/attempt.js';
import { MergedChunks } from '../../../../../src/engine/targets/http/timestamps/merged-chunks.js';

const read = (packets: number, chunks: number, { endsWithChunk = true, wasLate = false } = {}) => ({
  packets,
  chunks,
  endsWithChunk,
  wasLate,
});

test.each([
  ['the head with the first chunk', [read(2, 1)], 0, 0],
  ['two packets of five chunks', [read(2, 10)], 5, 1],
  ['one packet of five chunks after a head of three packets', [read(3, 0, { endsWithChunk: false }), read(1, 5)], 0, 0],
  ['two later chunks', [read(1, 1), read(2, 2)], 1, 0],
  ['the last chunk with the end', [read(1, 1), read(4, 1, { endsWithChunk: false })], 0, 0],
  ['the same, read late', [read(1, 1), read(4, 1, { endsWithChunk: false, wasLate: true })], 1, 0],
])('reading %s', (_, reads, mergedChunks, mergedFirstChunks) => {
  const merged = new MergedChunks();
  let [total, surplus] = [0, 0];
  const takeMergedSegments = () => {
    const taken = surplus;
    surplus = 0;
    return taken;
  };
  for (const { packets, chunks, endsWithChunk, wasLate } of reads) {
    total += chunks;
    surplus += packets - 1;
    merged.add({ wasLate, takeMergedSegments }, total, endsWithChunk);
  }
  const reply = emptyReply(0, null);
  merged.noteIn(reply);
  expect(reply).toMatchObject({ mergedChunks, mergedFirstChunks });
});
