import { execFileSync } from 'node:child_process';
import { mkdirSync, readdirSync, readFileSync, rmdirSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { BIN, kill } from '../support/box.js';
import { JobBox } from '../support/job-box.js';

const statuses = (outputs: { sample: number; status: string; error: { kind: string } | null }[]) =>
  outputs.map(({ status, error }) => error?.kind ?? status);

test('without GPUs the default queue runs one job at a time, in the order that the user gives', async () => {
  const box = JobBox.withGpus();
  const ids = [await box.add('a'), await box.add('b'), await box.add('c', '--after', 1), await box.add('d')];
  expect([...ids, await box.add('e', '--first'), await box.add('f', '--after', 0)]).toEqual([0, 1, 2, 3, 4, 5]);
  const queue = await box.find('queue');
  await queue.control({ verb: 'move-job', sample: 5, to: 'first' });
  expect(await box.ok('kill', '--sample', 3)).toContain('Job 3 is removed');
  expect((await queue.snapshot()).waiting?.[0]).toEqual({ id: 5, reason: 'for job 0 to succeed' });
  box.release('b', 7);
  box.release();
  expect((await box.run('wait', 'queue')).code).toBe(1);
  expect(box.started()).toEqual(['a:', 'f:', 'e:', 'b:']);
  expect(statuses(queue.outputs())).toEqual([
    'completed',
    'exit_7',
    'dependency_failed',
    'removed',
    'completed',
    'completed',
  ]);
  expect((await box.run('add', '--after', 1, '--', 'true')).stderr).toContain('Job 1 has not succeeded');
  expect((await box.run('add', '--gpus-per-job', 2, '--', 'true')).stderr).toContain('can never start');

  // Reopening runs only the new job, and continuing leaves out the one that was removed.
  expect(await box.add('g')).toBe(6);
  await box.run('wait', 'queue');
  box.release('b', 0);
  await box.ok('continue', 'queue', '--retry-failed');
  expect(box.started().slice(4)).toEqual(['g:', 'b:', 'c:']);
  await box.expectNothingLeft();
});

test('simultaneous adds are all kept, also through a crash, with their folders and environments but not their secrets', async () => {
  const box = JobBox.withGpus();
  const SECRET = 'hf_abcdefghijklmnopqrstuvwxyz01234567';
  Object.assign(box.env, {
    HF_TOKEN: SECRET,
    WEBHOOK: 'https://chat.invalid/services/T0/B0/private-path',
    COLOUR: 'red',
  });
  const names = ['a', 'b', 'c', 'd'];
  expect((await Promise.all(names.map((name) => box.add(name)))).sort()).toEqual([0, 1, 2, 3]);
  mkdirSync(join(box.dir, 'sub'));
  box.env.COLOUR = 'blue';
  const show = ['sh', '-c', 'echo "$PWD $COLOUR $(test -n "$HF_TOKEN" && echo token) {sample}"'];
  execFileSync(process.execPath, [BIN, 'add', '--', ...show], { cwd: join(box.dir, 'sub'), env: box.env });
  const crashed = await box.find('queue');
  kill((await crashed.snapshot()).engine_pid, 'SIGKILL');
  expect((await crashed.ended()).samples.planned).toBe(5);

  box.env.COLOUR = 'green';
  box.release();
  await box.add('e');
  await box.ok('wait', 'queue');
  const outputs = crashed.outputs();
  expect(statuses(outputs)).toEqual(Array(6).fill('completed'));
  expect(outputs[4].output).toBe(`${join(box.dir, 'sub')} blue token {sample}\n`);
  const files = readdirSync(crashed.folder, { withFileTypes: true }).filter((each) => each.isFile());
  for (const { name } of files)
    expect(readFileSync(join(crashed.folder, name), 'latin1'), name).not.toMatch(new RegExp(`${SECRET}|private-path`));
  await box.expectNothingLeft();
});

test('a grid takes more rows, and its jobs can be signalled, requeued, killed and continued by id', async () => {
  const box = JobBox.withGpus();
  const trap = ['sh', '-c', 'trap "echo saved > usr1" USR1; . ./job.sh', '_', '{name}'];
  const session = await box.start(
    '--name',
    'grid',
    '--grid',
    'name=a,b',
    '--',
    'sh',
    '-c',
    '"$@"; exit $?',
    '_',
    ...trap,
  );
  expect(await box.ok('add', 'grid', '--set', 'name=c')).toBe('2\n');
  expect((await box.run('add', 'grid', '--set', 'nmae=d')).stderr).toMatch(/no value called "nmae".*name/);
  await box.expectStarted('a:');
  await box.ok('kill', '--sample', 0, '--signal', 'USR1');
  await expect.poll(() => readdirSync(box.dir)).toContain('usr1');
  expect(await box.ok('kill', '--sample', 0, '--requeue')).toContain('back in the queue');
  await box.expectStarted('a:', 'a:');
  await box.ok('kill', '--sample', 0);
  await box.expectStarted('a:', 'a:', 'b:');
  expect(await box.ok('stop', '--now')).toContain('job 1 is back in the queue');
  expect(statuses(session.outputs())).toEqual(['killed', 'requeued']);

  box.release('c', 1);
  box.release();
  await box.run('continue', 'grid', '--sample', 2);
  await box.run('continue', 'grid', '--only-failed');
  await box.run('continue', 'grid');
  expect(box.started().slice(3)).toEqual(['c:', 'c:', 'a:', 'b:']);
  expect((await box.run('continue', 'grid', '--sample', 0)).stderr).toContain('Job 0 has completed');
  await box.expectNothingLeft();
});

test('the default queue is no other session of its name, outlives its first folder, and a crash revives no job that was left out', async () => {
  const box = JobBox.withGpus();
  await box.finish('--name', 'queue', '--', 'true');
  const gone = join(box.dir, 'gone');
  mkdirSync(gone);
  const first = execFileSync(process.execPath, [BIN, 'add', '--', ...box.job, 'a'], { cwd: gone, env: box.env });
  expect(String(first)).toBe('0\n');
  await box.add('left-out');
  await box.expectStarted('a:');
  await box.ok('cancel', 'queue');
  rmdirSync(gone);

  await box.add('b');
  await box.expectStarted('a:', 'b:');
  const crashed = await box.find('queue');
  kill((await crashed.snapshot()).engine_pid, 'SIGKILL');
  await crashed.ended();
  box.release();
  await box.add('c');
  await box.ok('wait', 'queue');
  expect(box.started()).toEqual(['a:', 'b:', 'b:', 'c:']);
});

test('a failed job that was queued again survives a crash, as does the time that a running job had taken', async () => {
  const box = JobBox.withGpus();
  await box.ok('config', 'set', 'on-fail', 'echo "$BENCHTOP_JOB" >> "$BENCHTOP_TEST_BOX/failed"');
  await box.add('a');
  await box.add('after-a', '--after', 0);
  await box.add('b');
  box.release('a', 3);
  await box.expectStarted('a:', 'b:');
  const session = await box.find('queue');
  await expect.poll(() => readFileSync(join(box.dir, 'failed'), 'utf8')).toBe('0\n');
  const { engine_pid } = await session.until(({ oldest }) => (oldest[0]?.age_s ?? 0) > 2.5);
  for (const id of [0, 1]) await box.ok('kill', '--sample', id, '--requeue');
  kill(engine_pid, 'SIGKILL');
  await session.ended();
  expect(JSON.parse(await box.ok('report', '--json')).duration_s).toBeGreaterThan(
    session.outputs()[0].latency_ms / 1000 + 1,
  );

  box.release('a');
  box.release();
  await box.add('c');
  await box.ok('wait', '--strict');
  expect(session.outputs().map(({ attempts }) => attempts)).toEqual([2, 1, 2, 1]);
  expect(JSON.parse(await box.ok('jobs', '--json'))).toMatchObject([2, 1, 2, 1].map((attempts) => ({ attempts })));
});
