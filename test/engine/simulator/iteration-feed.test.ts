import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { Pull } from 'zeromq';
import { Batcher } from '../../../src/engine/simulator/batcher.js';
import { openIterationFeed } from '../../../src/engine/simulator/iteration-feed.js';
import { entryPoint } from '../../../src/engine/util/package-files.js';
import { Box, readProc } from '../../support/box.js';

async function serveAndStop(box: Box, address: string | undefined) {
  const env = { ...box.env, BENCHTOP_ITERATION_ADDRESS: address };
  const server = spawn(process.execPath, [entryPoint('simulator'), '--port', '0'], { env });
  let log = '';
  server.stdout.on('data', (chunk) => {
    log += chunk;
  });
  await vi.waitUntil(() => log.includes('] ready'), { timeout: 20_000 });
  const body = JSON.stringify({ prompt: 'a b c', max_tokens: 2 });
  const { status } = await fetch(`${/http:\S+/.exec(log)?.[0]}/v1/completions`, { method: 'POST', body });
  const zeromq = readProc(server.pid ?? 0, 'maps').includes('zeromq');
  server.kill('SIGTERM');
  const [code] = await once(server, 'exit');
  return { status, zeromq, code };
}

test('a server sends a record a step and then its end, and needs neither a reader nor an address', async () => {
  const box = new Box();
  const reader = new Pull();
  onTestFinished(() => reader.close());
  await reader.bind(`ipc://${box.dir}/reader`);
  const addresses = [`ipc://${box.dir}/reader`, `ipc://${box.dir}/nobody`, 'nonsense', undefined];
  expect(await Promise.all(addresses.map((address) => serveAndStop(box, address)))).toEqual(
    addresses.map((address) => ({ status: 200, zeromq: address !== undefined, code: 0 })),
  );
  const next = async () => JSON.parse(String(await reader.receive()));
  expect([await next(), await next(), await next()]).toMatchObject([
    {
      simulated: true,
      iter: 0,
      numActiveRequests: 1,
      inflightBatchingStats: { numContextRequests: 1, numCtxTokens: 3 },
    },
    { simulated: true, iter: 1, numActiveRequests: 0, inflightBatchingStats: { numGenRequests: 1 } },
    { end: true },
  ]);
});

test('more records than ZeroMQ queues for an absent reader do not hold up the end', async () => {
  const batcher = new Batcher();
  const end = await openIterationFeed(`ipc://${join(new Box().dir, 'nobody')}`, batcher);
  for (let step = 0; step < 3000; step++) batcher.onStep({ latencyMs: 6, joined: 0, prefillTokens: 0, batchSize: 1 });
  await expect(end()).resolves.toBeUndefined();
});
