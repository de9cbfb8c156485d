import { expect, test } from 'vitest';
import { shellWords } from '../../src/engine/util/text.js';
import { BENCHTOP, ClusterBox, expectExit } from './cluster-box.js';

/** The last words of an `add` of the job with this name. `box.jobs` writes its script. */
const job = (name: string) => ['--', 'sh', 'job.sh', name];

/** Gets an allocation, and returns a function that runs benchtop as in the shell of its salloc. */
async function allocate(box: ClusterBox, ...flags: string[]) {
  const { stderr } = await expectExit(box.login('salloc', '--no-shell', ...flags), 0);
  const id = /Granted job allocation (\d+)/.exec(stderr)?.[1];
  return (...args: string[]) => box.login('env', `SLURM_JOB_ID=${id}`, ...BENCHTOP, ...args);
}

test('inside an allocation, the default queue warns of the login node, and with --slurm waits for the granted GPUs', async () => {
  const box = await ClusterBox.up(2);
  box.jobs();
  const inside = await allocate(box, '-N2', '--gpus-per-node=2');
  const local = await expectExit(inside('add', ...job('quick')), 0);
  expect(local).toMatchObject({ stdout: '0\n', stderr: expect.stringContaining('To use those, add --slurm.') });
  await box.ok('wait', 'queue');

  for (const id of [1, 2, 3, 4, 5]) {
    const stderr = id === 1 ? 'Slurm job 1 has n1, n2.\n' : '';
    expect(await inside('add', '--slurm', ...job(`job${id}`))).toEqual({ code: 0, stdout: `${id}\n`, stderr });
  }
  await box.expectStarts(5);
  const places = box.started().map(({ host, gpus }) => `${host}:${gpus}`);
  expect(places.sort()).toEqual(['login:0', 'n1:0', 'n1:1', 'n2:0', 'n2:1']);
  const inAnother = await allocate(box, '-N1');
  const refused = await expectExit(inAnother('add', '--slurm', '--', 'true'), 2);
  expect(refused.stderr).toContain('is already running on n1, n2 in Slurm job 1');
  box.release();
  await box.ok('wait', 'queue');

  await box.cluster.ask('login', 'scancel', '1', '2');
  expect((await expectExit(box.run('add', '--', 'true'), 2)).stderr).toContain('give --slurm=false');
  await box.ok('add', '--slurm=false', ...job('quick-again'));
  await box.ok('wait', 'queue');
  expect(box.started().at(-1)).toMatchObject({ name: 'quick-again', host: 'login' });
  box.expectEachCompletedOnce(7);
  await box.expectNothingLeft();
});

test('in an allocation without GPUs, the default queue runs one job on each node, and says why', async () => {
  const box = await ClusterBox.up(2);
  box.jobs();
  const first = await expectExit(box.run('add', '--salloc=-N2', ...job('a')), 0);
  expect(first.stderr).toContain('no GPUs, because the allocation did not ask Slurm for any');
  for (const name of ['b', 'c']) await box.ok('add', '--salloc=-N2', ...job(name));
  await box.expectStarts(2);
  expect(await box.status()).toMatchObject({ samples: { in_flight: 2, queued: 1 } });
  expect(
    box
      .started()
      .map(({ host, gpus }) => host + gpus)
      .sort(),
  ).toEqual(['n1', 'n2']);
  box.release();
  await box.ok('wait', 'queue');
  await box.expectNothingLeft();
});

test('a session that ran inside sbatch takes a job with --salloc, and later adds say what they wait for', async () => {
  const box = await ClusterBox.up(2);
  const run = shellWords([...BENCHTOP, 'run', '--name', 'batch', '--slurm', '--gpus', 'all', ...box.jobs('quick0')]);
  const script = box.write('batch.sh', `#!/bin/sh\nexec ${run}\n`);
  await expectExit(box.login('sbatch', '--wait', '-N2', '--gpus-per-node=1', script), 0);
  expect((await expectExit(box.run('add', 'batch', '--', 'hostname'), 2)).stderr).toContain('as in --salloc=');
  expect(await box.ok('add', 'batch', '--salloc=-N2 --gpus-per-node=1', ...job('quick1'))).toBe('1\n');
  await box.ok('wait', 'batch');
  await box.expectNothingLeft();

  await allocate(box, '-N2', '--exclusive');
  expect((await expectExit(box.run('add', 'batch', '--', 'no-such-program'), 2)).stderr).toContain('was not found');
  const tmux = box.terminal(['add', 'batch', ...job('withdrawn')]);
  await tmux.waitFor(/Slurm job 4 is pending.*Ctrl-C withdraws it/);
  tmux.keys('C-c');
  await expect.poll(() => box.slurmJobs()).toEqual(['3']);

  const add = box.run('add', 'batch', ...job('quick2'));
  await expect
    .poll(() => add.output.stderr)
    .toMatch(/with --salloc='-N2 --gpus-per-node=1'.*job 5 is pending \(Resources\)/s);
  await box.cluster.ask('login', 'scancel', '3');
  expect(await add).toMatchObject({ code: 0, stdout: '2\n', stderr: expect.stringContaining('job 5 has n1, n2.') });
  await box.ok('wait', 'batch');
  box.expectEachCompletedOnce(3);
  await box.expectNothingLeft();
});
