import type { ServerResponse } from 'node:http';
import { gzipSync } from 'node:zlib';
import { expect, onTestFinished, test, vi } from 'vitest';
import { ClientMeter } from '../../../../src/engine/session/client-meter.js';
import { READER_LOOPS } from '../../../../src/engine/targets/http/loop-gauge.js';
import { forcedThreads } from '../../../../src/engine/targets/http/reader-pool.js';
import * as cores from '../../../../src/engine/targets/http/reader-scaling.js';
import { isOverloaded, mainReads } from '../../../../src/engine/targets/http/reader-scaling.js';
import { ABORTED } from '../../../../src/engine/targets/target.js';
import { nowMs } from '../../../../src/engine/util/clock.js';
import { GOOD_STREAM, mockServer, sse, token } from '../../../support/servers.js';
import { targetAt } from './harness.js';

function threaded(url: string, threads: number | '') {
  vi.stubEnv('BENCHTOP_READER_THREADS', String(threads));
  onTestFinished(() => void vi.unstubAllEnvs());
  return targetAt(url, { api: 'completions' });
}

/** Its replies stay open after one chunk, by their prompts. */
async function holdingServer() {
  const held = new Map<unknown, ServerResponse>();
  const server = await mockServer(
    (response, { body }) => held.set(body.prompt, response).size && response.write(sse(token('a'))),
  );
  return { ...server, held };
}

const ANSWERS: ((response: ServerResponse) => unknown)[] = [
  (response) => response.end(GOOD_STREAM),
  (response) => response.end(sse(...[...'é🙂\n"abc\ud83d'].map((text) => token(text)), '[DONE]')),
  (response) => response.writeHead(200, { 'content-encoding': 'gzip' }).end(gzipSync(GOOD_STREAM)),
  (response) => response.end('{"choices":[{"text":"whole"}]}'),
  (response) => response.writeHead(429, { 'retry-after': '3' }).end('slow down'),
  (response) => response.end(sse(token('cut'))),
  (response) => response.end(sse(token('a'), { error: 'no memory' })),
];

test('three threads give the replies that the main thread gives', async () => {
  const { url } = await mockServer((response, { body }) => ANSWERS[Number(body.prompt) % ANSWERS.length]?.(response));
  const repliesOn = async (threads: number) => {
    const { issue, target } = threaded(url, threads);
    const pending = Array.from({ length: 42 }, (_, index) => issue({ input: String(index) }));
    expect(target.readers.threads.map(({ size }) => size)).toEqual(Array(threads).fill(14));
    const replies = await Promise.all(pending);
    return replies.map(({ sentMs, endedMs, chunkMs, timingSource, mergedChunks, mergedFirstChunks, ...rest }) => ({
      ...rest,
      chunks: chunkMs.length,
    }));
  };
  expect(await repliesOn(3)).toEqual(await repliesOn(0));
});

test("a thread's stamps are on the main thread's clock, and its progress, abort and close work", async () => {
  const { url, held } = await holdingServer();
  const { issue, target } = threaded(url, 1);
  const beforeMs = nowMs();
  const [first, second] = [issue({ input: 'first' }), issue({ input: 'second' })];
  await expect.poll(() => [target.progress(0), target.progress(1)]).toEqual([1, 1]);
  const writtenMs = nowMs();
  held.get('first')?.write(sse(token('b')));
  await expect.poll(() => target.progress(0)).toBe(2);
  const abortedMs = nowMs();
  target.abort(0);
  const { sentMs, chunkMs, endedMs, ...rest } = await first;
  const times = [beforeMs, sentMs, chunkMs[0], writtenMs, chunkMs[1], abortedMs, endedMs, nowMs()].map(Number);
  expect(times).toEqual(times.toSorted((a, b) => a - b));
  expect(rest).toMatchObject({ error: ABORTED, output: 'ab' });
  await target.close();
  expect(await second).toMatchObject({ error: ABORTED, output: 'a' });
  expect(READER_LOOPS.size).toBe(0);
  await expect.poll(() => [...held.values()].map(({ destroyed }) => destroyed)).toEqual([true, true]);
});

test('a thread that crashes fails its own samples and no others, and the main thread takes over from the last', async () => {
  const { url, held } = await holdingServer();
  const { issue, target } = threaded(url, 2);
  const [lost, kept] = [issue({ input: 'lost' }), issue({ input: 'kept' })];
  await expect.poll(() => held.size).toBe(2);
  const [one, other] = target.readers.threads;
  one?.thread.postMessage(null);
  expect((await lost).error).toEqual({ kind: 'client_limit', message: expect.stringMatching(/lost a thread.*null/) });
  await expect.poll(() => held.get('lost')?.destroyed).toBe(true);
  held.get('kept')?.end(sse('[DONE]'));
  expect(await kept).toMatchObject({ output: 'a', error: null });
  await other?.thread.terminate();
  const later = issue({ input: 'later' });
  await expect.poll(() => held.get('later')?.end(sse('[DONE]'))).toBeDefined();
  expect(await later).toMatchObject({ output: 'a', error: null });
});

test("threads share the descriptors, and one's idle connections give way to another's request", async () => {
  const { url, held } = await holdingServer();
  const { issue, target } = threaded(url, 2);
  const replies = [issue({ input: 0 }), issue({ input: 1 })];
  await expect.poll(() => held.size).toBe(2);
  // The limit becomes what is held now.
  const { cells } = target.readers.descriptors;
  cells[0] = cells.slice(1).reduce((sum, count) => sum + count);
  expect((await issue({ input: 2 })).error?.kind).toBe('client_limit');
  for (const response of held.values()) response.end(sse('[DONE]'));
  await Promise.all(replies);
  const [thread] = target.readers.threads;
  // With the second thread out of the choice, the first needs both descriptors.
  Object.assign(target.readers.threads[1] ?? {}, { state: 'gone' });
  const more = [issue({ input: 3 }), issue({ input: 4 })];
  expect(thread?.size).toBe(2);
  await expect.poll(() => held.size).toBe(4);
  for (const prompt of [3, 4]) held.get(prompt)?.end(sse('[DONE]'));
  expect(await Promise.all(more)).toMatchObject([{ error: null }, { error: null }]);
});

test('a thread is added once the main thread is busy and a core is free, and it gets the new requests', async () => {
  const { url } = await mockServer();
  const { issue, target } = threaded(url, '');
  const idleCores = vi.fn(() => 0);
  vi.spyOn(cores, 'usableCores').mockReturnValue(3);
  vi.spyOn(cores, 'watchIdleCores').mockReturnValue(idleCores);
  onTestFinished(() => void vi.restoreAllMocks());
  const { threads } = target.readers;
  // The server is on this thread too, so one request after another keeps it busy.
  while (idleCores.mock.calls.length < 2) await issue();
  expect(threads).toEqual([]);
  idleCores.mockReturnValue(1);
  while (threads[0]?.state !== 'ready') await issue();
  const reply = issue();
  expect(threads.map(({ size }) => size)).toEqual([1]);
  expect(await reply).toMatchObject({ output: 'ab', error: null });
});

test.each([
  [0.5, [], false, true],
  [0.8, [], true, true],
  [0.9, [0.2], false, false],
  [0.3, [0.9, 0.7], true, true],
  [0.9, [0.9, 0.7], true, false],
])('with the main thread at %d and the others at %j, crowded is %s and main reads is %s', (main, threads, ...both) => {
  expect([isOverloaded({ main, threads }), mainReads({ main, threads })]).toEqual(both);
});

test('the meter reports the busiest thread', async () => {
  const gauge = { utilization: () => ({ idle: 0, active: nowMs(), utilization: 1 }), lateMs: 0, ticks: 0 };
  READER_LOOPS.add(gauge);
  onTestFinished(() => void READER_LOOPS.delete(gauge));
  const meter = new ClientMeter(50);
  Object.assign(gauge, { lateMs: 90, ticks: 3 });
  await expect.poll(() => meter.read()).toEqual({ client_busy_percent: 100, client_delay_ms: 30 });
});

test.each(['9', '-1', 'many', '1.5'])('BENCHTOP_READER_THREADS=%s is refused', (value) => {
  expect(() => forcedThreads({ BENCHTOP_READER_THREADS: value })).toThrow('a number from 0 to 8');
});
