import { mkdtempSync, readdirSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { execa, type ResultPromise } from 'execa';
import { afterAll, beforeAll, describe, expect, onTestFinished, test, vi } from 'vitest';
import { Batcher } from '../../../src/engine/simulator/batcher.js';
import { createSimulatedServer } from '../../../src/engine/simulator/server.js';
import { ResourceSampler } from '../../../src/engine/telemetry/sampler/sampler.js';
import { readPrometheus } from '../../../src/engine/telemetry/servers/prometheus.js';
import { entryPoint } from '../../../src/engine/util/package-files.js';
import { pinningEnv } from '../../../src/engine/workers/gpu-choice.js';

function post(url: string, body: unknown, signal?: AbortSignal): Promise<Response> {
  return fetch(url, { method: 'POST', body: JSON.stringify(body), signal });
}

describe('the API', () => {
  const batcher = new Batcher();
  let loaded = true;
  const server = createSimulatedServer(batcher, () => loaded);
  const usage = { prompt_tokens: 3, completion_tokens: 2, total_tokens: 5 };
  const chat = { messages: [{ content: 'one two' }, { content: [{ type: 'text', text: 'three' }] }], max_tokens: 2 };
  const completion = { prompt: ' one two\nthree', max_tokens: 2 };
  let url = '';

  beforeAll(async () => {
    await new Promise<void>((resolve) => server.listen(0, '127.0.0.1', resolve));
    url = `http://127.0.0.1:${(server.address() as { port: number }).port}`;
  });
  afterAll(() => server.close().closeAllConnections());

  test('answers 503 until the model has loaded', async () => {
    loaded = false;
    expect([(await fetch(`${url}/health`)).status, (await fetch(`${url}/v1/models`)).status]).toEqual([503, 503]);
    loaded = true;
    expect(await (await fetch(`${url}/v1/models`)).json()).toMatchObject({ data: [{ id: 'simulated-8b' }] });
  });

  test.each([
    { path: 'chat/completions', body: chat, choice: { message: { content: 'this text' } } },
    { path: 'completions', body: completion, choice: { text: 'this text' } },
  ])('$path replies whole, with usage', async ({ path, body, choice }) => {
    const reply = await (await post(`${url}/v1/${path}`, body)).json();
    expect(reply).toMatchObject({ choices: [{ ...choice, finish_reason: 'length' }], usage });
  });

  test.each([
    {
      path: 'chat/completions',
      body: chat,
      choices: [{ delta: { role: 'assistant' } }, { delta: { content: 'this' } }, { delta: { content: ' text' } }],
    },
    { path: 'completions', body: completion, choices: [{ text: 'this' }, { text: ' text', finish_reason: 'length' }] },
  ])('$path streams a chunk a token, then usage', async ({ path, body, choices }) => {
    const text = await (await post(`${url}/v1/${path}`, { ...body, stream: true })).text();
    const events = text.split('\n\n').map((event) => event.replace(/^data: /, ''));
    expect(events.splice(-2)).toEqual(['[DONE]', '']);
    expect(events.map((event) => JSON.parse(event))).toMatchObject([
      ...choices.map((choice) => ({ choices: [choice] })),
      { choices: [], usage },
    ]);
  });

  test.each([
    { body: [], message: 'JSON object' },
    { body: {}, message: 'prompt must be' },
    { body: { prompt: 'a', max_tokens: 0 }, message: 'max_tokens must be' },
    { body: { prompt: 'a', max_tokens: 16_384 }, message: 'exceed the context' },
  ])('refuses $body', async ({ body, message }) => {
    const response = await post(`${url}/v1/completions`, body);
    expect([response.status, await response.text()]).toEqual([400, expect.stringContaining(message)]);
  });

  test('queues beyond the batch limit, and drops requests whose client has gone', async () => {
    const clients = Array.from({ length: 35 }, () => new AbortController());
    const body = { prompt: 'a', max_tokens: 800, stream: true };
    const responses = await Promise.all(clients.map(({ signal }) => post(`${url}/v1/completions`, body, signal)));
    await expect.poll(() => batcher.state()).toMatchObject({ running: 32, waiting: 3 });
    const load = readPrometheus(await (await fetch(`${url}/metrics`)).text());
    expect(load).toMatchObject({ source: 'vllm', running: 32, waiting: 3 });
    expect(load?.kv_cache_percent).toBeGreaterThan(0);
    for (const client of clients) client.abort();
    await expect.poll(() => batcher.state()).toMatchObject({ running: 0, waiting: 0 });
    expect(batcher.state().generatedTokens).toBeLessThan(responses.length * body.max_tokens);
  });
});

describe('the process', () => {
  async function start(): Promise<{ server: ResultPromise; url: string; sampler: ResourceSampler; folder: string }> {
    const folder = mkdtempSync(join(tmpdir(), 'benchtop-simulated-'));
    const sampler = new ResourceSampler({ subsamples: 1, subsampleIntervalMs: 20, simulated: { folder, gpus: 2 } });
    const env = pinningEnv([1], await sampler.inventory());
    const server = execa(process.execPath, [entryPoint('simulator'), '--port', '0'], { env, reject: false });
    onTestFinished(async () => {
      server.kill('SIGKILL');
      await Promise.all([server, sampler.close()]);
      rmSync(folder, { recursive: true });
    });
    let log = '';
    server.stdout.on('data', (chunk: Buffer) => {
      log += chunk.toString();
    });
    await vi.waitUntil(() => log.includes('[simulated] ready'), { timeout: 20_000 });
    return { server, url: /http:\S+/.exec(log)?.[0] ?? '', sampler, folder };
  }

  test('its GPU follows its load, keeps its memory while it is stopped, and is freed when it dies', async () => {
    const { server, url, sampler } = await start();
    const label = { name: 'Simulated GPU', simulated: true };
    await expect
      .poll(() => sampler.gpus())
      .toMatchObject([
        { ...label, util_percent: 0, memory_used_mb: 0 },
        { ...label, util_percent: 0, memory_used_mb: 16_000 },
      ]);

    const reply = await post(`${url}/v1/completions`, { prompt: 'a b c', max_tokens: 16_000, stream: true });
    await expect.poll(() => sampler.gpus()[1]?.util_percent).toBeGreaterThan(0);
    server.kill('SIGSTOP');
    await expect.poll(() => sampler.gpus()[1]?.util_percent).toBe(0);
    expect(sampler.gpus()[1]?.memory_used_mb).toBeGreaterThan(16_000);

    server.kill('SIGCONT');
    await expect.poll(() => sampler.gpus()[1]?.util_percent).toBeGreaterThan(0);
    expect((await post(`${url}/v1/completions`, { prompt: 'a', max_tokens: 2 })).status).toBe(200);

    server.kill('SIGKILL');
    await expect(reply.text()).rejects.toThrow();
    await expect.poll(() => sampler.gpus()[1]).toMatchObject({ util_percent: 0, memory_used_mb: 0 });
  });

  test('it exits cleanly on SIGTERM', async () => {
    const { server, folder } = await start();
    server.kill('SIGTERM');
    expect((await server).exitCode).toBe(0);
    expect(readdirSync(folder)).toEqual([]);
  });
});
