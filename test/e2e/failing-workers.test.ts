import { rmSync } from 'node:fs';
import type { ServerResponse } from 'node:http';
import { expect, test } from 'vitest';
import { Box, fixture, warningCodes } from '../support/box.js';
import { preloadFrom } from '../support/preload.js';
import { GOOD_STREAM, mockServer } from '../support/servers.js';

test('a server that answers 500 until it exits loses no request that may be retried', async () => {
  const server = [
    fixture('crashing-server.mjs'),
    '--port',
    '{port}',
    '--after',
    50,
    '--linger',
    2500,
    '--mark',
    'crashed',
  ];
  const flags = ['--samples', 500, '--restarts', 2, '--retries', 2];
  const { code, session } = await new Box().finish(...flags, '--', process.execPath, ...server);
  expect([code, session.report().samples]).toMatchObject([0, { completed: 500, failed: 0 }]);
  expect(warningCodes(session.report())).toEqual(expect.arrayContaining(['worker_failing', 'worker_died']));
});

test('requests that fail on one server are retried on another, and the failing one gets few more', async () => {
  const [sick, well] = [await mockServer((response) => response.writeHead(500).end()), await mockServer()];
  const { session } = await new Box().finish('--url', sick.url, '--url', well.url, '--samples', 300, '--retries', 1);
  expect(session.report().samples).toMatchObject({ completed: 300, retries: sick.requests.length });
  expect(sick.requests.length).toBeLessThan(40);
});

test('a worker on which every job fails at once is rested while another does the work', async () => {
  const box = new Box();
  const jobs = box.write('jobs.csv', `x\n${'1\n'.repeat(40)}`);
  const job = ['sh', '-c', 'test "$1" = w1 && sleep 0.03', '_', '{worker}', '{x}'];
  const { code, session } = await box.finish('--dataset', jobs, '--workers', 2, '--retries', 1, '--', ...job);
  expect([code, session.report().samples.completed]).toEqual([0, 40]);
});

test('jobs that cannot start while the machine is out of processes wait, and use up no retry', async () => {
  const box = new Box();
  box.env.LD_PRELOAD = preloadFrom(box, 'spawn-eagain.c');
  box.write('jobs.csv', `x\n${'1\n'.repeat(30)}`);
  box.write('shortage', '');
  box.env.FAIL_SPAWN_WHILE = `${box.dir}/shortage`;
  const session = await box.start('--dataset', 'jobs.csv', '--workers', 2, '--', 'true', '{x}');
  await session.until(({ last_error }) => last_error?.message.includes('EAGAIN'));
  rmSync(box.env.FAIL_SPAWN_WHILE);
  expect(await session.ended()).toMatchObject({ exit_code: 0, samples: { completed: 30 } });
});

test('a server that rejects every request ends the run with its message and the remedy', async () => {
  const server = await mockServer((response) =>
    response.writeHead(400).end('{"error":"Unknown parameter: ignore_eos"}'),
  );
  const { code, session } = await new Box().finish('--url', server.url, '--duration', '5s');
  expect(code).toBe(1);
  expect(server.requests.length).toBeLessThan(50);
  expect(session.report().failure).toMatch(
    /Unknown parameter: ignore_eos.*\nChange the prompts, --max-tokens or --extra-body/,
  );
});

test('rejections that come back before the first reply do not end a run in which other requests succeed', async () => {
  const server = await mockServer((response, _, index) =>
    index % 2 === 0 ? response.writeHead(400).end('too long') : setTimeout(() => response.end(GOOD_STREAM), 300),
  );
  const { session } = await new Box().finish('--url', server.url, '--samples', 200, '--concurrency', 100);
  expect(session.report()).toMatchObject({ outcome: 'completed', samples: { completed: 100, failed: 100 } });
});

test.each([
  ['--concurrency', 1],
  ['--rate', 100],
])('with %s, a retry waits for Retry-After', async (...load) => {
  const arrivals: number[] = [];
  const server = await mockServer((response) =>
    arrivals.push(performance.now()) === 1
      ? response.writeHead(429, { 'retry-after': 1 }).end()
      : response.end(GOOD_STREAM),
  );
  const { code, session } = await new Box().finish('--url', server.url, '--samples', 1, '--retries', 1, ...load);
  expect([code, warningCodes(session.report()).includes('rate_limited')]).toEqual([0, load[0] === '--concurrency']);
  expect(Number(arrivals[1]) - Number(arrivals[0])).toBeGreaterThan(990);
});

test('under a rate, refusals are a measurement: all the requests are sent, and the run goes on', async () => {
  const server = await mockServer((response, _, index) =>
    response.writeHead(index < 50 ? 429 : 503, { 'retry-after': 60 }).end(),
  );
  const { session } = await new Box().finish('--url', server.url, '--rate', 500, '--samples', 100);
  expect(session.report()).toMatchObject({ outcome: 'completed', errors: [{ count: 50 }, { count: 50 }] });
});

test('a server is not given up on while it still serves a request', async () => {
  const held: ServerResponse[] = [];
  const server = await mockServer((response, _, index) =>
    index === 0 ? held.push(response) : index < 38 ? response.writeHead(400).end('no') : response.end(GOOD_STREAM),
  );
  const session = await new Box().start('--url', server.url, '--samples', 40, '--concurrency', 2);
  await session.until(({ samples }) => samples.completed === 2);
  held[0]?.end(GOOD_STREAM);
  expect(await session.ended()).toMatchObject({ state: 'completed', samples: { completed: 3, failed: 37 } });
});
