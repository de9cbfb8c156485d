import { execFile, execFileSync } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import type { ServerResponse } from 'node:http';
import { createServer } from 'node:https';
import type { AddressInfo } from 'node:net';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, onTestFinished, test } from 'vitest';
import { BIN, Box, kill, stateOf } from '../support/box.js';
import { GOOD_STREAM, mockServer, sse, token } from '../support/servers.js';

test('a server that ignores max_tokens or ignore_eos gets a warning that lengths differ from those asked', async () => {
  const server = await mockServer((response, _, index) => {
    const usage = [8, 3, 7, 20].map((count) => ({ prompt_tokens: 1, completion_tokens: count }))[index];
    // The fifth has no count, and the sixth fails: neither is evidence.
    response.end(
      sse(token('a'), index === 5 ? { error: 'no', usage: { completion_tokens: 99 } } : { usage }, '[DONE]'),
    );
  });
  const { session } = await new Box().finish(
    '--url',
    server.url,
    '--output-tokens',
    8,
    '--samples',
    6,
    '--concurrency',
    1,
  );
  expect(session.report().warnings).toContainEqual({
    code: 'output_length_differs',
    message: expect.stringContaining('2 shorter and 1 longer replies out of 4. Request 3 got 20 tokens, not 8.'),
  });
});

test('a reply that arrives while the engine is stopped has its true TTFT, and the report names the source', async () => {
  let held: ServerResponse | undefined;
  const server = await mockServer((response, _, index) => {
    if (index === 1) held = response;
    else response.end(GOOD_STREAM);
  });
  const session = await new Box().start('--url', server.url, '--samples', 3, '--concurrency', 1);
  const { engine_pid } = await session.until(() => held !== undefined);
  kill(engine_pid, 'SIGSTOP');
  await expect.poll(() => stateOf(engine_pid)).toBe('T');
  held?.end(GOOD_STREAM);
  await sleep(100);
  const stillStoppedAt = Date.now();
  await sleep(100);
  kill(engine_pid, 'SIGCONT');
  await session.ended();
  const { sent_at, ttft_ms } = session.outputs()[1] ?? {};
  expect(Number(sent_at) * 1000 + Number(ttft_ms)).toBeLessThan(stillStoppedAt);
  expect(session.report()).toMatchObject({ timing_source: 'kernel', stages: [{ timing_source: 'kernel' }] });
});

test('HTTPS with a private authority works once it is named, and says how until then', async () => {
  const box = new Box();
  const issue = (name: string, ...more: string[]) => {
    const flags = `req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=${name} -keyout ${name}.key -out ${name}.pem`;
    execFileSync('openssl', [...flags.split(' '), ...more], { cwd: box.dir, stdio: 'pipe' });
  };
  issue('ca');
  issue('server', '-CA', 'ca.pem', '-CAkey', 'ca.key', '-addext', 'subjectAltName=IP:127.0.0.1');
  const [key, cert] = ['server.key', 'server.pem'].map((name) => readFileSync(join(box.dir, name)));
  const server = createServer({ key, cert }, (_, response) => response.end(GOOD_STREAM)).listen(0, '127.0.0.1');
  onTestFinished(() => void server.close());
  await once(server, 'listening');
  const flags = [
    '--url',
    `https://127.0.0.1:${(server.address() as AddressInfo).port}`,
    '--model',
    'm',
    '--samples',
    20,
  ];

  const refused = await box.run('run', ...flags);
  expect([refused.code, refused.stderr]).toEqual([1, expect.stringMatching(/TLS failed.*NODE_EXTRA_CA_CERTS/s)]);
  box.env.NODE_EXTRA_CA_CERTS = join(box.dir, 'ca.pem');
  expect((await box.finish(...flags)).session.report()).toMatchObject({
    errors: [],
    tokens: { output: 40 },
    timing_source: 'userspace',
    merged_chunks: null,
  });
});

test.each(['0', '2'])(
  "with %s reader threads, running out of descriptors is the client's problem, and the session stays in reach and ends in a report",
  async (threads) => {
    const held: ServerResponse[] = [];
    const server = await mockServer((response) => held.push(response));
    const box = new Box({ BENCHTOP_READER_THREADS: threads });
    const run = [process.execPath, BIN, 'run', '--detach', '--url', server.url, '--burst', '--samples', '300'];
    const id = await new Promise<string>((resolve, reject) =>
      execFile(
        'sh',
        ['-c', 'ulimit -n 160 && exec "$@"', 'sh', ...run],
        { cwd: box.dir, env: box.env },
        (error, stdout) => (error ? reject(error) : resolve(stdout.trim())),
      ),
    );
    const session = box.session(id);
    const { samples } = await session.until(({ samples }) => samples.failed + held.length === 300);
    // The engine must still be able to write its files, and to take a new watcher.
    await expect.poll(() => JSON.parse(session.read('session.json')).snapshot.samples.failed).toBe(samples.failed);
    expect((await box.session(id).snapshot()).samples.in_flight).toBe(held.length);
    for (const response of held) response.end(GOOD_STREAM);
    expect((await session.ended()).exit_code).toBe(1);
    expect(session.report()).toMatchObject({
      outcome: 'completed',
      samples: { completed: held.length },
      latency_ms: { count: held.length },
      errors: [{ kind: 'client_limit', count: samples.failed, example: expect.stringContaining('ulimit -n') }],
    });
  },
);
