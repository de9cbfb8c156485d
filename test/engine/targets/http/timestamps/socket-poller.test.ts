import { readdirSync } from 'node:fs';
import type { Socket } from 'node:net';
import { gzipSync } from 'node:zlib';
import fc from 'fast-check';
import { afterEach, expect, test, vi } from 'vitest';
import type { Reply } from '../../../../../src/engine/protocol/attempt.js';
import { BatchPolicy } from '../../../../../src/engine/targets/http/timestamps/batch-policy.js';
import { SocketPoller } from '../../../../../src/engine/targets/http/timestamps/socket-poller.js';
import * as system from '../../../../../src/engine/targets/http/timestamps/system-calls.js';
import { nowMs } from '../../../../../src/engine/util/clock.js';
import { GOOD_STREAM, sse, token } from '../../../../support/servers.js';
import { anyBody, cuts, damaged, split, wellFormed } from '../arbitrary.js';
import { CLOSING_HEAD, chunked, rawServer, targetAt, writeApart } from '../harness.js';

afterEach(() => {
  vi.restoreAllMocks();
  vi.unstubAllEnvs();
});

function blockThread(durationMs: number) {
  Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, durationMs);
}

function withoutPoller(url: string) {
  vi.spyOn(SocketPoller, 'open').mockReturnValueOnce(null);
  return targetAt(url);
}

/** A target whose server answers as each call says. It is ready once the kernel has started to stamp packets. */
async function scriptedTarget() {
  let answer = (socket: Socket): unknown => socket.write(chunked(GOOD_STREAM));
  const { url } = await rawServer((socket) => answer(socket));
  const stamped = targetAt(url);
  await expect.poll(async () => (await stamped.issue()).timingSource).toBe('kernel');
  const ask = (next: typeof answer, { issue } = stamped) => {
    answer = next;
    return issue();
  };
  return { url, ask };
}

test('a chunk that is read late keeps the time at which it arrived, which it loses without the poller', async () => {
  const { url, ask } = await scriptedTarget();
  let [writtenMs, blockedMs, freeMs] = [0, 0, 0];
  const answerAndBlock = (socket: Socket) => {
    writtenMs = nowMs();
    socket.write(chunked(sse(token('a'), '[DONE]')));
    blockThread(50);
    blockedMs = nowMs();
    blockThread(1);
    freeMs = nowMs();
  };
  const stamped = await ask(answerAndBlock);
  expect(stamped).toMatchObject({ timingSource: 'kernel', mergedChunks: 0, chunkMs: [stamped.endedMs] });
  expect(stamped.endedMs).toBeGreaterThan(writtenMs - 0.05);
  expect(stamped.endedMs).toBeLessThan(blockedMs);

  const late = await ask(answerAndBlock, withoutPoller(url));
  expect(late.timingSource).toBe('userspace');
  expect(late.mergedChunks).toBeUndefined();
  expect(late.chunkMs[0]).toBeGreaterThan(freeMs);
});

const tokens = (texts: string) => sse(...[...texts].map((text) => token(text)));

test.each([
  ['four chunks, apart', [tokens('a'), tokens('b'), tokens('c'), tokens('d')], 3, 1],
  ['a chunk and then a comment', [tokens('a'), ': ping\n\n'], 1, 1],
  ['a comment and then a chunk', [': ping\n\n', tokens('a')], 0, 0],
])('a late read of %s counts the chunks that lost their time', async (_, packets, mergedChunks, mergedFirstChunks) => {
  const { ask } = await scriptedTarget();
  const readings = vi.spyOn(system, 'segmentsReceived');
  const nextRead = async (count = readings.mock.calls.length) =>
    vi.waitUntil(() => readings.mock.calls.length > count, { interval: 1, timeout: 20_000 });
  const reply = await ask(async (socket) => {
    socket.write(CLOSING_HEAD);
    await nextRead();
    // The last packet is new when it is read, so only the poller's timer can tell that the read is late.
    for (const packet of packets) {
      blockThread(20);
      socket.write(packet);
    }
    await nextRead();
    socket.end(sse('[DONE]'));
  });
  expect(reply).toMatchObject({ error: null, mergedChunks, mergedFirstChunks });
  expect(new Set(reply.chunkMs).size).toBe(1);
});

test('chunks that came in one packet are not merged, however late they are read', async () => {
  const { ask } = await scriptedTarget();
  const reply = await ask((socket) => {
    socket.write(chunked(tokens('abcd') + sse('[DONE]')));
    blockThread(20);
  });
  expect(reply).toMatchObject({ output: 'abcd', mergedChunks: 0 });
});

test('a read that has no stamp gets the time of the read, and its reply says so', async () => {
  const { ask } = await scriptedTarget();
  vi.spyOn(system, 'receivedStampMs').mockReturnValueOnce(null);
  let freeMs = 0;
  const answerAndBlock = (socket: Socket) => {
    socket.write(chunked(GOOD_STREAM));
    blockThread(20);
    freeMs = nowMs();
  };
  const reply = await ask(answerAndBlock);
  expect(reply).toMatchObject({ error: null, timingSource: 'userspace' });
  expect(reply.chunkMs[0]).toBeGreaterThan(freeMs);
  expect((await ask(answerAndBlock)).timingSource).toBe('kernel');
});

test('a system that refuses the option is read by Node', async () => {
  const { url } = await rawServer((socket) => socket.write(chunked(GOOD_STREAM)));
  vi.spyOn(system, 'askForStamps').mockReturnValue(false);
  expect(await targetAt(url).issue()).toMatchObject({ error: null, timingSource: 'userspace' });
});

const body = fc.oneof(
  wellFormed.map(({ bytes }) => bytes),
  anyBody,
  fc.constant(Buffer.from(sse(token('long'.repeat(50_000)), '[DONE]'))),
);
const response = fc.oneof(
  body.map((bytes) => chunked(bytes)),
  body.map((bytes) => chunked(bytes, false)),
  body.map((bytes) => Buffer.concat([Buffer.from(CLOSING_HEAD), bytes])),
  wellFormed.map(({ bytes }) =>
    Buffer.concat([Buffer.from('HTTP/1.1 200 OK\r\nContent-Encoding: gzip\r\n\r\n'), gzipSync(bytes)]),
  ),
  damaged(chunked(GOOD_STREAM)),
);

function withoutTimes({
  sentMs,
  endedMs,
  chunkMs,
  decodeMs,
  timingSource,
  mergedChunks,
  mergedFirstChunks,
  ...rest
}: Reply) {
  const times = [Number(sentMs), ...chunkMs, endedMs];
  expect(times).toEqual(times.toSorted((a, b) => a - b));
  expect(endedMs).toBeLessThanOrEqual(nowMs());
  return { ...rest, chunks: chunkMs.length };
}

test.each([
  ['at once', false],
  ['in batches', true],
])(
  'any response that is read %s gives the reply that Node reading it gives, with its times in order',
  async (_, batches) => {
    vi.spyOn(BatchPolicy.prototype, 'shouldBatch').mockReturnValue(batches);
    let pieces: Buffer[] = [];
    const { url } = await rawServer((socket) => writeApart(socket, pieces).then(() => socket.end()));
    await fc.assert(
      fc.asyncProperty(response, cuts, async (bytes, at) => {
        pieces = split(bytes, at);
        const targets = [targetAt(url), withoutPoller(url)];
        const [stamped, plain] = (await Promise.all(targets.map(({ issue }) => issue()))).map(withoutTimes);
        await Promise.all(targets.map(({ target }) => target.close()));
        expect(stamped).toEqual(plain);
      }),
      { seed: 18, numRuns: 120 },
    );
  },
);

test.each([
  ['with the poller', targetAt],
  ['without it', withoutPoller],
])('a reset in the middle of a reply is reported as one %s', async (_, open) => {
  const { url, sockets } = await rawServer((socket) => socket.write(chunked(sse(token('a')), false)));
  const { issue, target } = open(url);
  const reply = issue();
  await expect.poll(() => target.progress(0)).toBe(1);
  sockets[0]?.resetAndDestroy();
  expect(await reply).toMatchObject({ output: 'a', error: { message: 'the server reset the connection' } });
});

test('replies that end together are passed on a few at a time, and closing passes on the rest', async () => {
  const waiting: Socket[] = [];
  const { url } = await rawServer((socket) => {
    if (waiting.push(socket) === 20) for (const each of waiting) each.write(chunked(GOOD_STREAM));
  });
  const { issue, target } = targetAt(url);
  let passedOn = 0;
  const replies = Array.from({ length: 20 }, () => issue().finally(() => passedOn++));
  await Promise.race(replies);
  await new Promise((resolve) => process.nextTick(resolve));
  expect(passedOn).toBeLessThan(20);
  await target.close();
  expect((await Promise.all(replies)).map(({ error }) => error)).toEqual(Array(20).fill(null));
});

test('a poller goes into batches and back, and loses no read', async () => {
  const { ask } = await scriptedTarget();
  let decisions = 0;
  vi.spyOn(BatchPolicy.prototype, 'shouldBatch').mockImplementation(() => decisions++ % 3 > 0);
  for (let left = 10; left > 0; left--)
    expect(await ask((socket) => socket.write(chunked(GOOD_STREAM)))).toMatchObject({ error: null });
});

test('a reader thread has kernel timestamps too, and closing it leaves no descriptor open', async () => {
  const { url } = await rawServer((socket) => socket.end(`${CLOSING_HEAD}${GOOD_STREAM}`));
  vi.stubEnv('BENCHTOP_READER_THREADS', '1');
  const countOpen = () => readdirSync('/proc/self/fd').length;
  const use = async () => {
    const { issue, target } = targetAt(url);
    await expect.poll(async () => (await issue()).timingSource, { timeout: 20_000 }).toBe('kernel');
    await target.close();
  };
  // Node keeps a few descriptors from its first thread and its first connection.
  await use();
  const before = countOpen();
  await use();
  await expect.poll(countOpen).toBeLessThanOrEqual(before);
});
