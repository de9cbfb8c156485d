import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync, readdirSync, readFileSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { Push } from 'zeromq';
import { openIterationLog } from '../../../../src/engine/library/iteration-log.js';
import { MAX_FRAME_BYTES } from '../../../../src/engine/telemetry/iterations/frame.js';
import { openIterationWriter } from '../../../../src/engine/telemetry/iterations/writer.js';
import { BenchtopError } from '../../../../src/engine/util/errors.js';
import { packageFile } from '../../../../src/engine/util/package-files.js';
import { Box, kill, readProc } from '../../../support/box.js';
import { readRecords, sequence, startSender } from './sender.js';

async function open(box: Box, senders: string[] = []) {
  const file = join(box.dir, 'iterations.jsonl');
  const loads: unknown[] = [];
  const errors: string[] = [];
  const writer = await openIterationWriter({
    file,
    socketPath: join(box.dir, 'it'),
    senders,
    onLoad: (sender, load) => loads.push({ sender, ...load }),
    onError: (cause) => errors.push(cause),
  });
  onTestFinished(async () => void (await writer.close()));
  return { writer, file, loads, errors };
}

/** The writer that this test started: it has the test's own folder in its arguments. */
function writerPid(box: Box) {
  const children = readProc(process.pid, `task/${process.pid}/children`).trim().split(' ').map(Number);
  return children.find((pid) => readProc(pid, 'cmdline').includes(`${box.dir}/iterations.jsonl`));
}

function connect(address: string) {
  const socket = new Push({ linger: 0 });
  socket.connect(address);
  onTestFinished(() => socket.close());
  return socket;
}

test("one sender's end cuts off no other, each load has its sender, and the sockets are removed", async () => {
  const box = new Box();
  const { writer, file, loads, errors } = await open(box, ['w0', 'w1']);
  await startSender(box, writer.address, 5, 'first').exited;
  const others = [
    startSender(box, writer.address, 3000, 'second'),
    startSender(box, writer.addressOf('w1'), 3000, 'w1'),
  ];
  await Promise.all(others.map(({ sent }) => sent));

  expect(await writer.close()).toEqual({ written: 6005, malformed: 0 });
  const records = readRecords(file);
  for (const [name, count] of Object.entries({ first: 5, second: 3000, w1: 3000 }))
    expect(sequence(records.filter((record) => record.name === name))).toEqual({ count, stray: null });
  expect(loads).toContainEqual({ sender: 'w1', waiting: 7, running: 3, kv_cache_percent: 25, source: 'iterations' });
  expect(loads).toContainEqual(expect.objectContaining({ sender: null }));
  expect(loads).not.toContainEqual(expect.objectContaining({ sender: 'w0' }));
  expect([errors, readdirSync(box.dir)]).toEqual([[], ['iterations.jsonl']]);
});

test('malformed frames are counted, and the rest are added to what the file holds', async () => {
  const box = new Box();
  box.write('iterations.jsonl', '{"earlier": 1}');
  const { writer, file, loads } = await open(box);
  const socket = connect(writer.address);
  const large = `{"a": "${'x'.repeat(MAX_FRAME_BYTES)}"}`;
  for (const message of ['{"ns": 1767225600123456789}', 'oops', large, ['', '{"a":\n NaN}']])
    await socket.send(message);
  expect(await writer.close()).toEqual({ written: 2, malformed: 3 });
  expect(readFileSync(file, 'utf8')).toBe('{"earlier": 1}\n{"ns": 1767225600123456789}\n{"a":null}\n');
  expect(loads).toEqual([]);
});

test('it ends although one sender was killed and another never stops', async () => {
  const box = new Box();
  const { writer, file, errors } = await open(box);
  const killed = startSender(box, writer.address, 'endless');
  await expect.poll(() => statSync(file).size).toBeGreaterThan(0);
  killed.child.kill('SIGKILL');
  const socket = connect(writer.address);
  const endless = setInterval(() => void socket.send('{}').catch(() => undefined), 10);
  const { written } = await writer.close().finally(() => clearInterval(endless));
  expect([readRecords(file).length, errors]).toEqual([written, []]);
});

test('a write that fails is reported once, leaves whole lines and holds no sender up', async () => {
  const box = new Box();
  const { writer, file, errors } = await open(box);
  execFileSync('prlimit', [`--pid=${writerPid(box)}`, '--fsize=10000']);
  await startSender(box, writer.address, 10_000).exited;
  const { written } = await writer.close();
  expect(written).toBeGreaterThan(50);
  expect(readRecords(file)).toHaveLength(written);
  expect(errors).toEqual([expect.stringContaining(`cannot write ${file}`)]);
});

test('a writer that is killed is reported and replaced', async () => {
  const box = new Box();
  const { writer, file, loads, errors } = await open(box);
  const socket = connect(writer.address);
  await socket.send('{"iter": 0, "numActiveRequests": 1}');
  await expect.poll(() => loads).toHaveLength(1);
  kill(writerPid(box), 'SIGKILL');
  await expect.poll(() => errors).toEqual(['the iteration writer crashed (SIGKILL)']);
  await startSender(box, writer.address, 1).exited;
  expect(await writer.close()).toEqual({ written: 2, malformed: 0 });
  expect(readRecords(file)).toHaveLength(2);
});

test('the library says why a file cannot be opened, or why it lacks records', async () => {
  const box = new Box();
  const missing = openIterationLog({ file: join(box.dir, 'none/x.jsonl') });
  await expect(missing).rejects.toThrow(BenchtopError);
  await expect(missing).rejects.toThrow('x.jsonl: it does not exist');

  const log = await openIterationLog({ file: '/dev/full' });
  await connect(log.address).send('{}');
  await expect(log.close()).rejects.toThrow('the disk is full');
  expect(existsSync(dirname(log.address.slice('ipc://'.length)))).toBe(false);
});

test('a program that opens a log does not load ZeroMQ, and its SIGKILL loses no record', async () => {
  const box = new Box();
  const program = `
    const { openIterationLog } = await import(${JSON.stringify(packageFile('dist/index.js'))});
    console.log((await openIterationLog({ file: 'x.jsonl' })).address);`;
  const owner = spawn(process.execPath, ['--input-type=module', '-e', program], { cwd: box.dir, env: box.env });
  const address = String(await once(owner.stdout, 'data')).trim();
  const loaded = box.processes().filter((pid) => readProc(pid, 'maps').includes('zeromq'));
  expect(loaded).toHaveLength(1);
  expect(loaded).not.toContain(owner.pid);

  await startSender(box, address, 20_000).sent;
  owner.kill('SIGKILL');
  await box.expectNothingLeft();
  expect(sequence(readRecords(join(box.dir, 'x.jsonl')))).toEqual({ count: 20_000, stray: null });
  expect(existsSync(dirname(address.slice('ipc://'.length)))).toBe(false);
});
