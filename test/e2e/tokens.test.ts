import { join } from 'node:path';
import { expect, test } from 'vitest';
import { openExisting } from '../../src/engine/store/schema.js';
import { TextCounter } from '../../src/engine/tokens/text-counter.js';
import { mockHub, put, smallTokenizer } from '../engine/tokens/small-tokenizer.js';
import { Box, kill, readProc } from '../support/box.js';
import { GOOD_STREAM, mockServer, sse, token } from '../support/servers.js';

/** Two chunks, which are four tokens when joined and more when not. */
const NO_USAGE = sse(token('time day ti'), token('me time', 'stop'), '[DONE]');

test('a server that sends usage costs no visit to the hub', async () => {
  const [hub, server] = await Promise.all([mockHub(), mockServer(undefined, ['org/m'])]);
  const { session } = await new Box(hub.env).finish('--url', server.url, '--samples', 3);
  expect(session.report()).toMatchObject({ tokens: { source: 'usage' }, warnings: [{ code: 'few_samples' }] });
  expect(hub.requests).toEqual([]);
});

test("the discovered model's tokenizer makes prompts exact, and counts every reply that lacks usage", async () => {
  const hub = await mockHub();
  const server = await mockServer(
    (response, _, index) => response.end(index === 5 ? GOOD_STREAM : NO_USAGE),
    ['org/m'],
  );
  const box = new Box(hub.env);
  const { session } = await box.finish('smoke', '--url', server.url, '--samples', 500, '--prefix-tokens', 8);
  const counter = new TextCounter(smallTokenizer());
  expect(new Set(server.requests.map(({ body }) => counter.countInput(body.messages)))).toEqual(new Set([40]));
  expect(session.report().tokens).toMatchObject({ input: 499 * 40 + 3, output: 499 * 4 + 2, source: 'tokenizer' });
  expect(session.outputs().at(-1)).toMatchObject({ input_tokens: 40, output_tokens: 4 });
  const db = openExisting(join(session.folder, 'events.db'));
  const firstChunks = "SELECT DISTINCT first_chunk_tokens FROM attempts WHERE token_source = 'tokenizer'";
  expect(db.prepare(firstChunks).raw().all()).toEqual([[counter.count('time day ti')]]);
  db.close();
  expect(hub.requests).toHaveLength(1);
  await box.expectNothingLeft();
});

test('a tokenizer that does not load leaves chunks, and a warning with the cause', async () => {
  const server = await mockServer((response) => response.end(NO_USAGE));
  const box = new Box();
  const { code, session } = await box.finish(
    '--url',
    server.url,
    '--samples',
    2,
    '--tokenizer',
    box.write('t', 'oops'),
  );
  expect(code).toBe(0);
  expect(session.report().tokens).toMatchObject({ input: null, output: 4, source: 'chunks' });
  expect(session.report().warnings.filter(({ code }) => code !== 'few_samples')).toEqual([
    { code: 'tokenizer_not_loaded', message: expect.stringContaining('not JSON') },
  ]);
});

test('a cancel does not wait for a tokenizer that hangs', async () => {
  const hub = await mockHub(() => undefined);
  const server = await mockServer((response) => response.end(NO_USAGE), ['org/m']);
  const box = new Box(hub.env);
  const session = await box.start('--url', server.url, '--samples', 2);
  await expect.poll(() => hub.requests).toHaveLength(1);
  await session.control({ verb: 'cancel' });
  expect(session.report().samples.completed).toBe(2);
  expect(session.report().warnings.map(({ code }) => code)).toContain('tokens_uncounted');
  await box.expectNothingLeft();
});

test('a tokenizer that is stuck dies with the engine', async () => {
  const hub = await mockHub(() => undefined);
  const server = await mockServer(undefined, ['org/m']);
  const box = new Box(hub.env);
  const session = await box.start('smoke', '--url', server.url);
  await expect.poll(() => hub.requests).toHaveLength(1);
  kill(
    box.processes().find((pid) => readProc(pid, 'cmdline').includes('tokenizer.js')),
    'SIGSTOP',
  );
  kill((await session.snapshot()).engine_pid, 'SIGKILL');
  await box.expectNothingLeft();
});

test("a socket worker's replies are counted when a tokenizer is named", async () => {
  const box = new Box();
  const worker = `require('net').createServer((link) => require('readline').createInterface(link).on('line', (line) =>
    link.write(JSON.stringify({ id: JSON.parse(line).id, output: 'time xyz' }) + '\\n'))).listen(process.argv[2])`;
  const flags = ['--tokenizer', put(join(box.dir, 'tokenizer.json')), '--input-tokens', 6, '--samples', 2];
  const { session } = await box.finish(...flags, '--', process.execPath, box.write('w.cjs', worker), '{socket}');
  expect(session.report().tokens).toMatchObject({ input: 12, output: 8, source: 'tokenizer' });
});
