import { userInfo } from 'node:os';
import { expect, onTestFinished, test, vi } from 'vitest';
import { workloadOf } from '../../src/engine/diagnostics/live-diagnostics.js';
import { startSession } from '../../src/engine/index.js';
import type { Settings } from '../../src/engine/plan/options.js';
import { prepare } from '../../src/engine/plan/plan.js';
import { formatInteger } from '../../src/engine/util/format.js';
import { Box } from '../support/box.js';
import { NvmlStandIn } from '../support/nvml.js';
import { mockServer, scripted, sse, token } from '../support/servers.js';

/** A machine that is busy enough makes any client lag. */
const codes = ({ warnings }: { warnings: { code: string }[] }) =>
  warnings.map(({ code }) => code).filter((code) => code !== 'client_lag' && code !== 'chunks_merged');

test('short replies, a warm cache and a hold are shown live, and are in the report once each', async () => {
  const usage = { prompt_tokens: 500, completion_tokens: 1, prompt_tokens_details: { cached_tokens: 400 } };
  const reply = sse(token('a', 'stop'), { choices: [], usage }, '[DONE]');
  const server = await mockServer((response) => setTimeout(() => response.end(reply), 10));
  const session = await new Box().start('--url', server.url, '--output-tokens', 8, '--duration', '5m');
  await session.until(({ samples }) => samples.completed >= 100);
  await session.control({ verb: 'hold' });
  const expected = ['paused', 'output_length_differs', 'warm_cache'];
  expect(codes(await session.until((snapshot) => codes(snapshot).includes('paused')))).toEqual(expected);
  await session.control({ verb: 'stop' });
  const report = session.report();
  expect(codes(report)).toEqual(expected);
  expect(JSON.stringify(report.warnings)).toContain(`${formatInteger(report.samples.completed)} shorter`);
});

test("throttling and another process on a worker's GPU are seen in mid-run", async () => {
  const nvml = new NvmlStandIn();
  onTestFinished(() => nvml.remove());
  nvml.script({ gpus: [{}] });
  const quick = ['--gpu-subsamples', 1, '--gpu-subsample-interval', '40ms'];
  const session = await new Box(nvml.env).start('--gpus', 0, '--rate', 5, '--duration', '5m', ...quick, ...scripted());
  // The scripted server never uses its GPU, which benchtop may or may not have noticed by now.
  const atFirst = codes(await session.until(({ samples }) => samples.completed > 0));
  expect(atFirst.filter((code) => code !== 'gpu_unused')).toEqual([]);
  nvml.script({ gpus: [{ util: 90, throttle: ['thermal'], pids: [process.pid] }] });
  await session.until((snapshot) => ['gpu_throttled', 'gpu_in_use'].every((code) => codes(snapshot).includes(code)));
  await session.control({ verb: 'cancel' });
  const shared = session.report().warnings.filter(({ code }) => code === 'gpu_in_use');
  expect(shared).toEqual([{ code: 'gpu_in_use', message: expect.stringContaining(`${userInfo().username}'s`) }]);
});

test('a client whose thread is kept busy at a fixed concurrency is warned of, and named as the limit', async () => {
  vi.stubEnv('BENCHTOP_HOME', new Box().env.BENCHTOP_HOME);
  onTestFinished(() => void vi.unstubAllEnvs());
  const blocker = new Int32Array(new SharedArrayBuffer(4));
  const serve = async () => {
    await new Promise(setImmediate);
    // This takes the thread, and no CPU from other tests.
    Atomics.wait(blocker, 0, 0, 10);
    return { outputTokens: 1 };
  };
  const session = await startSession({
    dataset: ['a'],
    target: { serve },
    flags: { concurrency: 2, duration: '3.5s' },
  });
  const report = await session.wait();
  expect([report.warnings[0]?.code, report.bottleneck?.kind]).toEqual(['client_lag', 'client']);
});

/** It only plans, so the address is never called. */
function planned(flags: Settings, simulated = false) {
  const settings = { url: ['http://server.invalid'], ...flags };
  return prepare({ settings, label: null, simulated }, async () => ({ kind: 'unavailable', reason: 'none' }));
}

test('a trace and --prefix-tokens ask for shared prefixes, and plain prompts do not', async () => {
  const box = new Box();
  const file = (row: object) => ({ dataset: `${box.dir}/${box.write('rows.jsonl', JSON.stringify(row))}` });
  const shares = async (flags: Settings) => workloadOf((await planned(flags)).plan).shares_prefixes;
  expect(await shares(file({ input_length: 9, output_length: 2, hash_ids: [1] }))).toBe(true);
  expect(await shares({ 'prefix-tokens': 9 })).toBe(true);
  expect(await shares(file({ prompt: 'a' }))).toBe(false);
});

test("neither --output-tokens alone nor the demo is told that its prompts' lengths are approximate", async () => {
  expect(await (await planned({ 'output-tokens': 9 })).ready(null)).toEqual([]);
  expect(await (await planned({ 'input-tokens': 9 }, true)).ready(null)).toEqual([]);
});
