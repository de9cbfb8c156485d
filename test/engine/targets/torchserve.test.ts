import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { type AddressInfo, createServer, type Socket } from 'node:net';
import fc from 'fast-check';
import { expect, onTestFinished, test, vi } from 'vitest';
import { ABORTED } from '../../../src/engine/targets/target.js';
import { type Frame, FrameReader } from '../../../src/engine/targets/torchserve/frame-reader.js';
import { encodeLoad, encodePredict } from '../../../src/engine/targets/torchserve/requests.js';
import { TorchServeTarget } from '../../../src/engine/targets/torchserve/torchserve-target.js';
import { fixture } from '../../support/box.js';
import { anyBody, damaged } from './http/arbitrary.js';

const SEEDED = { seed: 1, numRuns: 300 };
const LOADED = recorded('load-response');
const STREAMED = recorded('infer-response');
const BOTH = Buffer.concat([LOADED, STREAMED]);
const PLAN = { kind: 'torchserve', folder: '/models/m', handler: 'handler.py' } as const;

function recorded(name: string) {
  return readFileSync(fixture(`data/torchserve-${name}.bin`));
}

function decode(bytes: Buffer, cuts: number[] = []) {
  const frames: Frame[] = [];
  const reader = new FrameReader((frame) => frames.push(frame));
  const edges = [0, ...[...cuts].sort((a, b) => a - b)];
  for (const [index, edge] of edges.entries()) reader.push(bytes.subarray(edge, edges[index + 1]), 0);
  return frames;
}

/** A pinned target that has loaded its model, and the worker's end of its connection. */
async function connected() {
  const server = createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const endpoint = {
    worker: 'w0',
    url: null,
    socket: null,
    port: (server.address() as AddressInfo).port,
    remote: false,
  };
  const host = { discovered: vi.fn(), warn: vi.fn(), lost: vi.fn(), runCommand: vi.fn() };
  const target = new TorchServeTarget(PLAN, true, host);
  onTestFinished(() => target.close().then(() => void server.close()));
  const ready = target.probe(endpoint, new AbortController().signal);
  const [worker] = (await once(server, 'connection')) as [Socket];
  const [load] = await once(worker, 'data');
  worker.on('error', () => undefined).write(LOADED);
  await ready;
  const issue = (attempt: number) => target.issue({ sample: 17, attempt, row: { input: 'hi' }, endpoint });
  return { target, host, worker, load, issue };
}

test('a request is encoded as recorded', () => {
  expect(encodePredict('r1', { prompt: 'hi' })).toEqual(recorded('infer-request'));
});

test('the recorded replies decode alike however they are split', () => {
  const whole = decode(BOTH);
  expect(whole[0]).toEqual({ code: 200, message: 'loaded model m', predictions: [] });
  expect(whole.flatMap(({ predictions }) => predictions.map(({ id, more, body }) => [id, more, `${body}`]))).toEqual([
    ['r1', true, ' a'],
    ['r1', true, ' b'],
    ['r1', false, JSON.stringify({ echo: { prompt: 'hi' } }, null, 2)],
  ]);
  expect(decode(BOTH, [...BOTH.keys()])).toEqual(whole);
  fc.assert(
    fc.property(fc.array(fc.nat(BOTH.length)), (cuts) => void expect(decode(BOTH, cuts)).toEqual(whole)),
    SEEDED,
  );
});

test('garbage is waited on or refused in words, alike however it is split', () => {
  const outcome = (bytes: Buffer, at: number[]) => {
    try {
      return decode(bytes, at);
    } catch (error) {
      expect(String(error)).toContain("not TorchServe's");
      return String(error);
    }
  };
  fc.assert(
    fc.property(fc.oneof(damaged(BOTH), anyBody), fc.array(fc.nat(BOTH.length)), (bytes, at) => {
      expect(outcome(bytes, at)).toEqual(outcome(bytes, []));
    }),
    SEEDED,
  );
});

test("a pinned worker gets GPU 0, and an aborted attempt's late reply does not end its retry", async () => {
  const { target, host, worker, load, issue } = await connected();
  expect(load).toEqual(encodeLoad(PLAN, 0));
  const first = issue(1);
  target.abort(17);
  expect((await first).error).toBe(ABORTED);
  const second = issue(2);
  const reply = STREAMED.toString('latin1').replaceAll('r1', '17');
  worker.write(reply + reply.replace(' a', ' z'), 'latin1');
  expect(await second).toMatchObject({ output: expect.stringMatching(/^ z b/), error: null, tokenSource: 'chunks' });
  expect(host.lost).not.toHaveBeenCalled();
});

test('the session hears of a broken connection while it can still give its own reason', async () => {
  const { target, host, worker, issue } = await connected();
  host.lost.mockImplementation(() => target.abort(17));
  const reply = issue(1);
  worker.end();
  expect((await reply).error).toBe(ABORTED);
  expect(host.lost).toHaveBeenCalledOnce();
});
