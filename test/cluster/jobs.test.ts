import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { BENCHTOP, ClusterBox, expectExit } from './cluster-box.js';

const names = (count: number) => Array.from({ length: count }, (_, index) => `job${index}`);
const places = (box: ClusterBox) =>
  box
    .started()
    .map(({ host, gpus }) => `${host}:${gpus}`)
    .sort();

test('jobs spread over three nodes, on the GPUs that Slurm granted, with their logs and one timeline', async () => {
  const box = await ClusterBox.up();
  const before = Date.now() / 1000;
  const run = box.inSalloc('-N3 --gpus-per-node=2', 'run', '--slurm', '--gpus', 'all', ...box.jobs(...names(6)));
  await box.expectStarts(6);
  const allRan = Date.now() / 1000;
  expect(places(box)).toEqual(['n1:0', 'n1:1', 'n2:0', 'n2:1', 'n3:0', 'n3:1']);

  const { hosts, workers } = await box.status();
  expect(hosts).toMatchObject(box.cluster.nodes.map((host) => ({ host, state: 'up' })));
  expect(workers.map(({ host, gpus }: { host: string; gpus: number[] }) => `${host}:${gpus}`).sort()).toEqual(
    places(box),
  );
  const uptimes = await Promise.all(
    box.cluster.nodes.map((node) => box.cluster.ask(node, process.execPath, '-p', 'process.hrtime()[0]')),
  );
  expect(uptimes.map((each) => Math.round((Number(each) - process.hrtime()[0]) / 1e6))).toEqual([1, 2, 3]);

  const released = Date.now() / 1000;
  box.release();
  await expectExit(run, 0);
  box.expectEachCompletedOnce(6);
  for (const { sent_at, latency_ms } of box.only().outputs()) {
    expect(sent_at).toBeGreaterThan(before);
    expect(sent_at).toBeLessThan(allRan);
    expect(sent_at + latency_ms / 1000).toBeGreaterThan(released - 0.01);
    expect(sent_at + latency_ms / 1000).toBeLessThan(Date.now() / 1000);
  }
  const logs = await box.ok('logs');
  for (const { name, host } of box.started()) expect(logs).toContain(`${name} runs on ${host}`);
  await box.expectNothingLeft();
});

test("GPUs that were asked for as a total are used where Slurm put them, and another job's are not", async () => {
  const box = await ClusterBox.up(2);
  await expectExit(box.login('salloc', '--no-shell', '-w', 'n1', '--gres=gpu:1'), 0);
  const run = box.inSalloc('--gpus=5', 'run', '--slurm', '--gpus', 'all', ...box.jobs(...names(5)));
  await box.expectStarts(5);
  const job = await box.cluster.ask('login', 'scontrol', '--details', 'show', 'job', '2');
  const granted = [...job.matchAll(/ Nodes=(\S+) .*IDX:(\d)(?:-(\d))?\)/g)].flatMap(([, host, from, to = from]) =>
    [0, 1, 2, 3].filter((gpu) => gpu >= Number(from) && gpu <= Number(to)).map((gpu) => `${host}:${gpu}`),
  );
  expect(places(box)).toEqual(granted);
  expect(places(box)).not.toContain('n1:0');
  box.release();
  await expectExit(run, 0);
  box.expectEachCompletedOnce(5);
});

test('keys pause, resume and kill the job on one node, and leave the others alone', async () => {
  const box = await ClusterBox.up();
  const run = ['run', '--slurm', '--gpus', 'all', ...box.jobs(...names(3))];
  // salloc cannot hand the terminal back to a shell outside the login host, so the terminal closes when it exits.
  const tmux = box.terminalOf(
    'sh',
    '-c',
    'salloc "$@"; echo $? > exit-code',
    'sh',
    '-N3',
    '--gpus-per-node=1',
    ...BENCHTOP,
    ...run,
  );
  const states = () => box.states(/^sh job\.sh/);
  await box.expectStarts(3);
  await tmux.waitFor(/w0 .*busy.*w1 .*busy.*w2 .*busy/s);

  tmux.keys('p');
  await tmux.waitFor(/w0 .*paused/);
  await expect.poll(states).toEqual(['n1 stopped', 'n2 runs', 'n3 runs']);
  tmux.keys('r');
  await expect.poll(states).toEqual(['n1 runs', 'n2 runs', 'n3 runs']);

  tmux.keys('3');
  await tmux.waitFor(/> *w0 /);
  tmux.keys('j');
  await tmux.waitFor(/> *w1 /);
  tmux.keys('x');
  await tmux.waitFor(/Kill job \d, running on w1/);
  tmux.keys('y');
  await tmux.waitFor(/w1 .*idle/);
  expect(states()).toEqual(['n1 runs', 'n3 runs']);

  box.release();
  await expect.poll(() => box.lines('exit-code')).toEqual(['0']);
  expect(box.only().report().samples).toMatchObject({ completed: 2, cancelled: 1, failed: 0 });
  await box.expectNothingLeft();
});

test('a flood of output on one node holds up neither pause nor kill, and the log says what was dropped', async () => {
  const box = await ClusterBox.up(2);
  const job = ['--', 'sh', '-c', 'if [ $(hostname) = n1 ]; then exec yes flood; else exec sleep 600; fi'];
  const run = box.run('run', '--hosts', 'n1,n2', '--workers', 2, '--samples', 2, ...job);
  const states = () => box.states(/^(yes flood|sleep 600)/);
  await expect.poll(states).toEqual(['n1 runs', 'n2 runs']);
  const log = join(box.only().folder, 'logs/w0/0.log');
  await expect.poll(() => readFileSync(log, 'latin1').match(/\d+ bytes were dropped/)?.[0]).toBeDefined();

  await box.ok('pause', '--worker', 'w1');
  expect(states()).toEqual(['n1 runs', 'n2 stopped']);
  await box.ok('pause', '--worker', 'w0');
  expect(states()).toEqual(['n1 stopped', 'n2 stopped']);
  await box.ok('resume');
  expect(states()).toEqual(['n1 runs', 'n2 runs']);
  await box.ok('kill', '--worker', 'w0');
  await expect.poll(states).toEqual(['n2 runs']);
  await box.ok('cancel');
  await expectExit(run, 130);
  await box.expectNothingLeft();
});

test('GPUs that Slurm has not granted are refused, although the node can see them', async () => {
  const box = await ClusterBox.up(1);
  const { stderr } = await expectExit(box.run('run', '--salloc=-N1', '--gpus', 0, ...box.jobs('quick')), 2);
  expect(stderr).toContain('On n1: Slurm has granted no GPU there.');
  await box.expectNothingLeft();
});
