import type { ServerResponse } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { expect, test } from 'vitest';
import { Box, kill, warningCodes } from '../support/box.js';
import { GOOD_STREAM, mockServer } from '../support/servers.js';

test('a frozen engine times nothing out, keeps the frozen requests out of the timings, and says so', async () => {
  const held: ServerResponse[] = [];
  const server = await mockServer((response, _, index) =>
    index < 4 ? held.push(response) : response.end(GOOD_STREAM),
  );
  const session = await new Box().start('--url', server.url, '--samples', 20, '--concurrency', 4, '--timeout', '2s');
  const { engine_pid } = await session.until(() => held.length === 4);
  kill(engine_pid, 'SIGSTOP');
  // Two replies wait in their sockets, and two come only after the engine has checked its deadlines.
  for (const response of held.slice(0, 2)) response.end(GOOD_STREAM);
  await sleep(2500);
  kill(engine_pid, 'SIGCONT');
  await session.until(({ samples }) => samples.completed + samples.failed >= 18);
  for (const response of held.slice(2)) response.end(GOOD_STREAM);
  expect(await session.ended()).toMatchObject({ exit_code: 0 });
  const report = session.report();
  expect(session.outputs().slice(0, 4)).toMatchObject(Array(4).fill({ status: 'completed', disturbed: true }));
  expect(report).toMatchObject({ samples: { completed: 20 }, latency_ms: { count: 20 - report.samples.disturbed } });
  expect(report.paused_s).toBeGreaterThan(2.4);
  expect(warningCodes(report)).toContain('client_stalled');
});

test('a rate far beyond what can be sent still ends, and still obeys SIGTERM', async () => {
  const server = await mockServer();
  const box = new Box();
  const flags = ['--url', server.url, '--rate', '1e8', '--concurrency', 50];
  const timed = await box.start(...flags, '--duration', '1s');
  expect(await timed.ended()).toMatchObject({ state: 'completed' });
  const endless = await box.start(...flags, '--duration', '1h');
  const { engine_pid } = await endless.until(({ samples }) => samples.queued > 1e7);
  kill(engine_pid, 'SIGTERM');
  expect(await endless.ended()).toMatchObject({ state: 'cancelled' });
});
