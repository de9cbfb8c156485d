import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { Box, warningCodes } from '../support/box.js';
import { GOOD_STREAM, mockServer, sse, token } from '../support/servers.js';

test('a dataset is sent once, in order, to a server whose model is discovered, with no key unasked', async () => {
  const box = new Box({ OPENAI_API_KEY: 'never-send-this' });
  const server = await mockServer();
  const chat = [
    { role: 'system', content: 'be brief' },
    { role: 'user', content: 'nul \0 é 🙂' },
  ];
  box.write('d.jsonl', ['one', 'two', chat].map((prompt) => JSON.stringify({ prompt })).join('\n'));
  const { code, stdout, session } = await box.finish(
    '--url',
    `${server.url}/v1/`,
    '--dataset',
    'd.jsonl',
    '--concurrency',
    1,
  );
  expect(code).toBe(0);
  expect(stdout).toContain('3 of 3 completed');
  expect(server.requests[0]).toMatchObject({ url: '/v1/chat/completions' });
  expect(server.requests[2]?.body).toEqual({
    model: 'mock',
    messages: chat,
    stream: true,
    stream_options: { include_usage: true },
  });
  expect(JSON.stringify(server.requests)).not.toContain('never-send-this');
  expect(session.outputs().map(({ row, input, output }) => [row, input, output])).toEqual([
    [0, 'one', 'ab'],
    [1, 'two', 'ab'],
    [2, chat, 'ab'],
  ]);
  expect(JSON.parse(session.read('runtime_settings.json'))).toMatchObject({
    model: 'mock',
    n_samples_from_dataset: 3,
    total_samples_to_issue: 3,
  });
  expect(readdirSync(session.folder).filter((name) => name.startsWith('events.db'))).toEqual(['events.db']);
});

test('whole completions have a latency but no TTFT, and the request is shaped by the flags', async () => {
  const server = await mockServer((response) =>
    response.end('{"choices":[{"text":"hi"}],"usage":{"prompt_tokens":2,"completion_tokens":9}}'),
  );
  const flags = [
    '--api',
    'completions',
    '--no-stream',
    '--output-tokens',
    9,
    '--input-tokens',
    5,
    '--extra-body',
    '{"temperature":0,"stream":null}',
  ];
  const { session } = await new Box().finish(
    '--url',
    server.url.replace('http://', ''),
    '--model',
    '007',
    '--samples',
    2,
    ...flags,
  );
  expect(server.requests[0]?.url).toBe('/v1/completions');
  expect(server.requests[0]?.body).toEqual({
    model: '007',
    prompt: expect.stringMatching(/^(\w+ ){4}\w+$/),
    max_tokens: 9,
    ignore_eos: true,
    temperature: 0,
  });
  expect(session.report()).toMatchObject({
    tokens: { output: 18 },
    ttft_ms: { count: 0, p50: null },
    latency_ms: { count: 2 },
  });
});

test('failures are grouped, count in no figure, and set the exit code unless they are allowed', async () => {
  const server = await mockServer((response, _, index) => {
    if (index % 5 === 1) response.writeHead(500).end('{"error":{"message":"boom \\u001b[2J"}}');
    else if (index % 5 === 2) response.end(sse(token('cut')));
    else if (index % 5 === 3) response.write(sse(token('stall')));
    else response.end(GOOD_STREAM);
  });
  const box = new Box();
  const flags = ['--url', server.url, '--samples', 10, '--concurrency', 10, '--timeout', '1500ms'];
  const { code, stdout, session } = await box.finish(...flags);
  expect(code).toBe(1);
  expect(stdout).not.toContain('\x1b');
  const report = session.report();
  expect(report).toMatchObject({
    outcome: 'completed',
    samples: { completed: 4, failed: 6 },
    tokens: { output: 8 },
    ttft_ms: { count: 4 },
  });
  expect(Object.fromEntries(report.errors.map(({ kind, count }) => [kind, count]))).toEqual({
    http_500: 2,
    truncated: 2,
    timeout: 2,
  });
  expect((await box.finish(...flags, '--max-error-rate', '60%')).code).toBe(0);
});

test('what is left when nothing finishes any more fails by the drain timeout', async () => {
  const server = await mockServer(() => undefined);
  const { session } = await new Box().finish(
    '--url',
    server.url,
    '--burst',
    '--samples',
    50,
    '--drain-timeout',
    '300ms',
  );
  expect(session.report().errors).toMatchObject([{ kind: 'drain_timeout', count: 50 }]);
});

test('a kept-alive connection that the server has closed is no failure', async () => {
  const used = new WeakSet();
  const server = await mockServer((response) => {
    const socket = response.socket as NonNullable<typeof response.socket>;
    if (used.has(socket)) socket.resetAndDestroy();
    else response.end(GOOD_STREAM);
    used.add(socket);
  });
  const { session } = await new Box().finish('--url', server.url, '--samples', 30, '--concurrency', 2);
  expect(server.requests.length).toBeGreaterThan(30);
  expect(session.report().samples).toMatchObject({ issued: 30, completed: 30, retries: 0 });
});

test('a reset on a new connection is a failure, and is not sent again', async () => {
  const server = await mockServer((response) => response.socket?.resetAndDestroy());
  const { session } = await new Box().finish('--url', server.url, '--samples', 3);
  expect([server.requests.length, session.report().errors[0]?.kind]).toEqual([3, 'connection_reset']);
});

test('a wrong key ends the run with one message, and no key is stored or shown', async () => {
  const server = await mockServer((response, { headers }) => {
    if (headers.authorization === 'Bearer right-key-123') response.end(GOOD_STREAM);
    else
      response
        .writeHead(401)
        .end(JSON.stringify({ error: { message: `Invalid key ${headers.authorization} ${headers['x-api-key']}` } }));
  });
  const box = new Box({ WRONG: 'wrong-key-456', RIGHT: 'right-key-123' });
  const { code, stdout, stderr, session } = await box.finish(
    '--url',
    server.url,
    '--api-key-env',
    'WRONG',
    '--header',
    'X-Api-Key: wrong-key-789',
  );
  expect(code).toBe(1);
  expect(stderr).toContain('Check the API key in WRONG.');
  expect(session.report().samples.issued).toBeLessThanOrEqual(8);
  const files = readdirSync(session.folder)
    .filter((name) => name !== 'logs')
    .map((name) => readFileSync(join(session.folder, name), 'latin1'));
  expect([stdout, stderr, ...files].join()).not.toContain('wrong-key');
  expect((await box.finish('--url', server.url, '--api-key-env', 'RIGHT', '--samples', 1)).code).toBe(0);
});

test('a server that refuses every connection gives no throughput, a non-zero exit and the cause', async () => {
  const server = await mockServer();
  await server.close();
  const { code, stdout, stderr, session } = await new Box().finish('--url', server.url);
  expect([code, stdout, session.report().throughput.samples_per_s]).toEqual([1, '', null]);
  expect(stderr).toContain(`Cannot reach ${server.url}: the connection was refused.\nCheck that the server is running`);
});

test('several models, or a wrong one, are named', async () => {
  const server = await mockServer((response) => response.writeHead(404).end('no such model'), ['big', 'small']);
  const box = new Box();
  expect((await box.finish('--url', server.url)).stderr).toContain(
    "serves big, small.\nName one with --model, or let a column choose with --model '{row.model}'.",
  );
  expect((await box.finish('--url', server.url, '--model', 'huge')).stderr).toContain(
    'It serves big, small. Name one with --model.',
  );
});

test('samples go to the server with the fewest in flight, and a pause only holds', async () => {
  const [stuck, quick] = [await mockServer(() => undefined), await mockServer()];
  const session = await new Box().start('--url', stuck.url, '--url', quick.url, '--concurrency', 4, '--duration', '1h');
  await session.until(({ samples }) => samples.completed > 50);
  expect(stuck.requests).toHaveLength(2);
  await session.control({ verb: 'pause' });
  expect((await session.snapshot()).state).toBe('held');
  await session.control({ verb: 'cancel' });
  expect(session.report().samples.disturbed).toBe(0);
});

test('a duration cycles the dataset, and nothing is issued past it', async () => {
  const box = new Box();
  const server = await mockServer();
  box.write('d.jsonl', '{"text":"a"}\n{"text":"b"}\n');
  const { session } = await box.finish(
    '--url',
    server.url,
    '--dataset',
    'd.jsonl',
    '--duration',
    '1s',
    '--concurrency',
    2,
  );
  const outputs = session.outputs();
  expect(outputs.slice(0, 4).map(({ row }) => row)).toEqual([0, 1, 0, 1]);
  const issuedAt = outputs.map((each) => each.sent_at * 1000 - each.schedule_lag_ms);
  expect(Math.max(...issuedAt) - Math.min(...issuedAt)).toBeLessThan(1000);
  expect(session.report().duration_s).toBeGreaterThan(0.9);
});

test('replies without text, and requests that a server drops late, are warned of', async () => {
  const server = await mockServer((response, _, index) =>
    index === 1 ? setTimeout(() => response.socket?.destroy(), 400) : response.end(sse('[DONE]')),
  );
  const { session } = await new Box().finish('--url', server.url, '--samples', 2, '--concurrency', 1);
  expect(warningCodes(session.report())).toEqual(
    expect.arrayContaining(['requests_resent', 'tokens_from_chunks', 'empty_replies']),
  );
  expect(session.outputs()[1].latency_ms).toBeGreaterThan(390);
});

test('a server slower than the arrival rate shows as schedule lag, and a model that it does not list is warned of', async () => {
  const server = await mockServer((response) => setTimeout(() => response.end(GOOD_STREAM), 100));
  const { session } = await new Box().finish(
    '--url',
    server.url,
    '--model',
    'other',
    '--rate',
    200,
    '--arrival',
    'constant',
    '--samples',
    6,
    '--concurrency',
    1,
  );
  expect(warningCodes(session.report())).toEqual(['model_not_listed', 'client_lag', 'few_samples']);
  // The sixth was due after some 30 ms, and waited for five replies of 100 ms.
  expect(session.outputs()[5].schedule_lag_ms).toBeGreaterThan(300);
});
