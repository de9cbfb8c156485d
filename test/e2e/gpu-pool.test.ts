import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { kill } from '../support/box.js';
import { FILLED, JobBox } from '../support/job-box.js';

test('jobs wait for GPUs, a large one is overtaken only while others hold its GPUs, and a GPU can be lent', async () => {
  const box = JobBox.withGpus(FILLED, FILLED);
  await box.add('large', '--gpus-per-job', 2);
  await box.add('a');
  await box.add('b');
  await box.expectWaiting('queue', 'for 2 free GPUs', 'for a free GPU', 'for a free GPU');
  box.nvml.script({ gpus: [FILLED, {}] });
  await box.expectStarted('a:1');
  box.nvml.script({ gpus: [{}, {}] });
  await box.expectWaiting('queue', 'for 2 free GPUs', 'for job 0 to start');
  box.release('a');
  await box.expectStarted('a:1', 'large:0,1');

  expect(await box.ok('stop', '--worker', 'w1', '--now')).toContain('job 0 is back in the queue');
  await box.expectStarted('a:1', 'large:0,1', 'b:0');
  await box.finish(
    '--name',
    'borrower',
    '--gpus',
    'free',
    '--',
    'sh',
    '-c',
    'echo "borrower:$CUDA_VISIBLE_DEVICES" >> started',
  );
  await box.ok('resume', 'queue', '--worker', 'w1');
  box.release();
  await box.ok('wait', 'queue', '--strict');
  expect(box.started().slice(3)).toEqual(['borrower:1', 'large:0,1']);
  expect((await box.find('queue')).report().warnings.map(({ code }) => code)).toEqual(['worker_absent']);
  await box.expectNothingLeft();
});

test('jobs that declare their memory share a GPU while they fit, within --max-gpus', async () => {
  const box = JobBox.withGpus({}, {});
  const run = (rows: string) => [
    '--wait',
    '--max-gpus',
    1,
    '--gpu-memory',
    '{mem}',
    '--dataset',
    box.write('jobs.csv', `name,mem\n${rows}`),
    '--',
    ...box.job,
    '{name}',
  ];
  expect((await box.run('run', ...run('a,30G\nb,90G\n'))).stderr).toMatch(/Job 1 can never start.*90\.0 GiB/);
  expect((await box.run('run', ...run('a,30\n'))).stderr).toContain('its {mem} is "30"');
  const session = await box.start(...run('a,30G\nb,30G\nc,30G\n'));
  await box.expectStarted('a:0', 'b:0');
  await box.expectWaiting(session.id, '--max-gpus is 1');
  box.release();
  expect((await session.ended()).samples.completed).toBe(3);
});

test('sessions that start together get different GPUs, and a crash ends a reservation', async () => {
  const box = JobBox.withGpus({}, {});
  const start = (name: string) => box.start('--name', name, '--gpus', 'free', '--workers', 1, '--', ...box.job, name);
  const [first] = await Promise.all([start('a'), start('b')]);
  await expect
    .poll(() =>
      box
        .started()
        .map((each) => each.slice(2))
        .sort(),
    )
    .toEqual(['0', '1']);
  expect((await box.run('run', '--gpus', 'free', '--', 'true')).stderr).toContain('GPU 0 is reserved by another');
  await box.add('c');
  await box.expectWaiting('queue', 'for a free GPU');
  const { engine_pid, workers } = await first.snapshot();
  kill(engine_pid, 'SIGKILL');
  await expect.poll(() => box.started()).toContain(`c:${workers[0]?.gpus}`);
});

test('a worker with a GPU of its own starts no job while someone else has filled it', async () => {
  const box = JobBox.withGpus({});
  const session = await box.start('--gpus', 0, '--grid', 'name=a,b', '--', ...box.job, '{name}');
  await box.expectStarted('a:0');
  box.nvml.script({ gpus: [FILLED] });
  await session.until(({ gpus }) => gpus[0]?.memory_used_mb === FILLED.usedMb);
  box.release();
  await box.expectWaiting(session.id, /for GPU 0, where others now use 73\.2 GiB/);
  expect(box.started()).toEqual(['a:0']);
  box.nvml.script({ gpus: [{}] });
  expect((await session.ended()).samples.completed).toBe(2);
});

test("someone else's GPU adds no energy and no warning to a session that never had it", async () => {
  const box = JobBox.withGpus({}, { ...FILLED, powerW: 700, processes: [{ pid: process.pid, memoryMb: 70_000 }] });
  const session = await box.start('--wait', '--gpu-subsample-interval', '20ms', '--', ...box.job, 'a');
  const readings = () => readFileSync(join(session.folder, 'resources.jsonl'), 'utf8').match(/"gpus_held":\[0\]/g);
  await box.expectStarted('a:0');
  await expect.poll(() => readings()?.length).toBeGreaterThan(10);
  box.release();
  await session.ended();
  const { gpus, warnings } = session.report();
  expect(gpus[0]?.energy_j).toBeGreaterThan(0);
  expect(gpus[1]).toMatchObject({ energy_j: 0, mean_power_w: 700 });
  expect(warnings.map(({ code }) => code)).not.toContain('gpu_in_use');
});

test('a large job is not overtaken where processes have no owners, and is cancelled once it can no longer fit', async () => {
  const box = JobBox.withGpus({}, {});
  box.nvml.setContainer(true);
  await box.add('a');
  await box.expectStarted('a:0');
  box.nvml.script({ gpus: [FILLED, {}] });
  const session = await box.find('queue');
  await session.until(({ gpus }) => gpus[0]?.memory_used_mb === FILLED.usedMb);
  await box.add('large', '--gpus-per-job', 2);
  await box.add('b');
  box.release('a');
  await session.until(({ samples }) => samples.completed === 1);
  box.nvml.script({ gpus: [{}, {}] });
  await box.expectStarted('a:0', 'large:0,1');

  await box.ok('cancel');
  box.release();
  await box.ok('continue', '--max-gpus', 1);
  expect(JSON.parse(await box.ok('jobs', '--json'))).toMatchObject([
    { state: 'completed' },
    { error: { kind: 'does_not_fit' } },
    { state: 'completed' },
  ]);
});

test('points that are added to an ended grid wait for its GPU, which others have filled', async () => {
  const box = JobBox.withGpus({}, {});
  box.release();
  await box.finish('--name', 'grid', '--gpus', 0, '--grid', 'name=a', '--', ...box.job, '{name}');
  box.nvml.script({ gpus: [FILLED, {}] });
  expect((await box.run('add', 'grid', '--set', 'name=b,c')).stderr).toContain('--grid name=b,c');
  expect(await box.ok('add', 'grid', '--grid', 'name=b,c')).toBe('1\n2\n');
  await box.expectWaiting('grid', 'for a free GPU', 'for a free GPU');
  box.nvml.script({ gpus: [{}, {}] });
  await box.ok('wait', 'grid', '--strict');
  expect(box.started()).toEqual(['a:0', 'b:0', 'c:0']);
});
