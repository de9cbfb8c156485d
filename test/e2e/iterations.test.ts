import { existsSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { readRecords, SENDER, sequence, startSender } from '../engine/telemetry/iterations/sender.js';
import { Box } from '../support/box.js';

test('200,000 records that are pushed before a session is cancelled are all in the file, in order', async () => {
  const box = new Box();
  const session = await box.start('--iteration-log', '--samples', 1, '--', 'sh', '-c', 'sleep 600', '{sample}');
  await session.until(({ samples }) => samples.in_flight === 1);
  const address = JSON.parse(await box.ok('status', '--json')).iteration_address;
  await startSender(box, address, 200_000).sent;
  await session.control({ verb: 'cancel' });

  expect((await session.ended()).exit_code).toBe(130);
  expect(sequence(readRecords(join(session.folder, 'iterations.jsonl')))).toEqual({ count: 200_000, stray: null });
  expect(session.report().iterations).toEqual({ written: 200_000, malformed: 0 });
  expect(existsSync(address.slice('ipc://'.length))).toBe(false);
  await box.expectNothingLeft();
});

test('the placeholder turns the log on, and jobs that come and go share the file', async () => {
  const { code, session } = await new Box().finish(
    ...['--workers', 2, '--samples', 3, '--', ...SENDER, '{iteration_address}', 100, 'job {sample}'],
  );
  expect([code, session.report().iterations]).toEqual([0, { written: 300, malformed: 0 }]);
  expect(new Set(readRecords(join(session.folder, 'iterations.jsonl')).map(({ name }) => name)).size).toBe(3);
});

test("the demo's servers feed the log, and their queue is shown, recorded and reported", async () => {
  const box = new Box();
  const flags = ['--detach', '--iteration-log', '--workers', 1, '--concurrency', 40];
  const session = box.session((await box.ok('demo', ...flags)).trim());
  await session.until(({ workers }) => workers[0]?.server?.waiting);
  const resources = join(session.folder, 'resources.jsonl');
  const recorded = () => (statSync(resources, { throwIfNoEntry: false }) ? readRecords(resources) : []);
  await expect.poll(() => recorded().some(({ servers }) => servers?.w0?.waiting > 0)).toBe(true);
  await session.control({ verb: 'cancel' });
  await session.ended();

  const records = readRecords(join(session.folder, 'iterations.jsonl'));
  expect(sequence(records)).toEqual({ count: session.report().iterations?.written, stray: null });
  expect(new Set(records.map(({ simulated }) => simulated))).toEqual(new Set([true]));
  expect(session.report().servers).toMatchObject([{ worker: 'w0', peak_waiting: expect.toSatisfy((n) => n > 0) }]);
});
