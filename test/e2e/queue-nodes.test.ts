import { expect, test } from 'vitest';
import { FILLED, JobBox } from '../support/job-box.js';
import { useLocalSsh } from '../support/local-ssh.js';

const refusal = (text: RegExp) => ({ code: 2, stdout: '', stderr: expect.stringMatching(text) });

test("the default queue waits for its nodes' GPUs, takes the same flag again, and refuses other nodes", async () => {
  const box = JobBox.withGpus({}, {}, FILLED);
  const ssh = useLocalSsh(box);
  ssh.onLogin('a', 'export CUDA_VISIBLE_DEVICES=0,2');
  ssh.onLogin('b', 'export CUDA_VISIBLE_DEVICES=1');
  box.env.CUDA_VISIBLE_DEVICES = '';
  expect(await box.add('x', '--hosts', 'a,b')).toBe(0);
  expect([await box.add('y', '--hosts', 'b,a'), await box.add('z')]).toEqual([1, 2]);
  await expect.poll(() => box.started().sort().join(' ')).toMatch(/^(x:0 y:1|x:1 y:0)$/);
  await box.expectWaiting('queue', /free/);
  for (const flag of ['--hosts=a', '--slurm', '--salloc=-N2'])
    expect(await box.run('add', flag, '--', 'true')).toMatchObject(refusal(/running on a, b, so .*\n.*benchtop wait/));
  expect(await box.run('add', '--hosts=a,b', '--slurm', '--', 'true')).toMatchObject(refusal(/do not go together/));
  box.release();
  await box.ok('wait', 'queue');
  expect((await box.find('queue')).outputs()).toHaveLength(3);
  await box.expectNothingLeft();
});

test('without GPUs each node runs one job, and an ended queue returns to its nodes unless a flag names others', async () => {
  const box = JobBox.withGpus();
  useLocalSsh(box);
  for (const name of ['x', 'y', 'z']) await box.add(name, '--hosts', 'a,b');
  await box.expectStarted('x:', 'y:');
  box.release();
  await box.ok('wait', 'queue');
  const reopen = async (...flags: string[]) => {
    const { stderr } = await box.run('add', ...flags, '--', 'true');
    const { session, hosts } = await (await box.find('queue')).ended();
    return { stderr, session, hosts: hosts?.map(({ host }) => host) };
  };
  expect(await reopen()).toMatchObject({ stderr: expect.stringContaining('with --hosts a,b.'), hosts: ['a', 'b'] });
  expect(await reopen('--hosts', 'c')).toMatchObject({ stderr: '', hosts: ['c'] });
  const { session, stderr } = await reopen();
  expect(stderr).toContain(`first run: benchtop rm ${session}`);
  expect(await box.ok('rm', session)).toBe(`Deleted ${session}.\n`);
  expect(await reopen()).toMatchObject({ stderr: '', hosts: undefined });
});

test('each add to a local queue from inside an allocation warns once, and a live one is not moved', async () => {
  const box = JobBox.withGpus();
  box.env.SLURM_JOB_ID = '7';
  const stderr = `Warning: The workers run only on this machine, and not on the nodes of Slurm job 7.\nTo use those, add --slurm.\n`;
  for (const id of [0, 1])
    expect(await box.run('add', '--', ...box.job, id)).toEqual({ code: 0, stdout: `${id}\n`, stderr });
  expect(await box.run('add', '--slurm', '--', 'true')).toMatchObject(refusal(/--slurm cannot move it/));
  box.release();
  await box.ok('wait', 'queue');
});

test('an add that waits for the nodes of one session holds up no other session', async () => {
  const box = JobBox.withGpus();
  const ssh = useLocalSsh(box);
  await box.finish('--name', 'far', '--hosts', 'a', '--', 'true');
  ssh.onLogin('a', 'cd "$BENCHTOP_TEST_BOX"; echo login >> started; until [ -e go ]; do sleep 0.02; done');
  const waiting = box.run('add', 'far', '--', 'true');
  await box.expectStarted('login');
  expect(await box.add('near')).toBe(0);
  box.release();
  expect(await waiting).toMatchObject({ code: 0, stdout: '1\n' });
  await box.expectNothingLeft();
});

test('an ended session whose workers span nodes takes another job', async () => {
  const box = JobBox.withGpus({});
  useLocalSsh(box);
  const flags = ['--name', 'wide', '--hosts', 'a,b', '--gpus', 0, '--nodes-per-worker', 2, '--grid', 'x=1'];
  await box.finish(...flags, '--', 'echo', '{x}', '{node_rank}');
  expect(await box.ok('add', 'wide', '--set', 'x=2')).toBe('1\n');
  await box.ok('wait', 'wide', '--strict');
});
