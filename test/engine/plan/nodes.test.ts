import { expect, test } from 'vitest';
import { unusedAllocationWarnings } from '../../../src/engine/plan/cluster-options.js';
import { planDryRun } from '../../../src/engine/plan/dry-run.js';
import { placeOnNodes } from '../../../src/engine/plan/node-workers.js';
import { findPreset, readPreset } from '../../../src/engine/plan/presets.js';
import { mergeSettings, parseSettings, withCommand } from '../../../src/engine/plan/settings.js';
import type { GpuId } from '../../../src/engine/protocol/gpu-id.js';

const GPUS: GpuId[] = ['a:0', 'a:1', 'a:2', 'a:3', 'b:0', 'b:1', 'c:2', 'c:3'];

function placed(flags: Record<string, unknown>, gpus: GpuId[] | null = GPUS) {
  const workers = placeOnNodes(parseSettings(flags, null), ['a', 'b', 'c'], gpus);
  return workers.gpus.map((own, index) => (gpus ? own : workers.hosts?.[index])?.join('+')).join(' ');
}

async function commands(flags: Record<string, unknown>, preset?: string, rest: string[] = []) {
  const layers = [preset ? await readPreset(findPreset(preset)) : {}, parseSettings(flags, null)];
  const settings = withCommand(mergeSettings(layers), rest, true);
  return (await planDryRun({ settings, label: null, simulated: false })).commands;
}

test.each<[Record<string, unknown>, string]>([
  [{}, 'a:0 a:1 a:2 a:3 b:0 b:1 c:2 c:3'],
  [{ workers: 4 }, 'a:0 a:1 b:0 c:2'],
  [{ 'max-gpus': 3 }, 'a:0 b:0 c:2'],
  [{ 'gpus-per-worker': 2 }, 'a:0+a:1 a:2+a:3 b:0+b:1 c:2+c:3'],
  [{ 'gpus-per-worker': 3 }, 'a:0+a:1+a:2'],
  [{ 'nodes-per-worker': 3 }, 'a:0+a:1+b:0+b:1+c:2+c:3'],
  [{ 'nodes-per-worker': 2, 'gpus-per-worker': 2 }, 'a:0+b:0 a:1+b:1'],
])('with %j, the workers get %s', (flags, expected) => expect(placed(flags)).toBe(expected));

test('workers without GPUs are spread evenly', () => {
  expect(placed({}, null)).toBe('a b c');
  expect(placed({ workers: 5 }, null)).toBe('a a b b c');
  expect(placed({ 'nodes-per-worker': 2 }, null)).toBe('a+b');
});

test.each<[Record<string, unknown>, string]>([
  [{ workers: 9 }, 'have room for 8 workers, and not for 9'],
  [{ 'gpus-per-worker': 8 }, 'spread it over more nodes with --nodes-per-worker'],
  [{ 'gpus-per-worker': 8 }, 'needs 8 GPUs on one node, and the session has at most 4 GPUs on a node.'],
  [
    { 'nodes-per-worker': 2, 'gpus-per-worker': 6 },
    'on each of 2 nodes, and the session has that many on only 1 node.',
  ],
  [{ 'nodes-per-worker': 4 }, 'the session has only 3 nodes.\nUse more nodes'],
  [{ 'nodes-per-worker': 2, 'gpus-per-worker': 3 }, 'cannot be divided among 2 nodes'],
])('%j is refused', (flags, message) => expect(() => placed(flags)).toThrow(message));

const TWO_NODES = { hosts: 'a,b', gpus: '0,1', 'nodes-per-worker': 2, model: 'm', tokenizer: 'none' };

test('the vllm preset spans nodes with pipeline parallelism, and only rank 0 serves', async () => {
  const [head, follower] = await commands(TWO_NODES, 'vllm');
  expect([head?.worker, follower?.worker]).toEqual(['w0 on a', 'w0 on b']);
  expect(head?.line).toMatch(/serve m --pipeline-parallel-size 2 --nnodes 2 --node-rank 0 .*--tensor-parallel-size 2 /);
  expect(head?.line).not.toContain('--headless');
  expect(follower?.line).toMatch(/--node-rank 1 .* --headless$/);
  const [own] = await commands(TWO_NODES, 'vllm', ['-pp', '1']);
  expect(own?.line).toMatch(/--pipeline-parallel-size 2 .* -pp 1$/);
});

test('the sglang preset spans nodes with tensor parallelism', async () => {
  const [, follower] = await commands(TWO_NODES, 'sglang');
  expect(follower?.line).toMatch(/launch_server --nnodes 2 --node-rank 1 --dist-init-addr .*--tensor-parallel-size 4 /);
});

test('without --nodes-per-worker, {nnodes} can still be a name in a grid', async () => {
  const [job] = await commands({ grid: 'nnodes=7', command: ['echo', '{nnodes}'] });
  expect(job?.line).toMatch(/echo 7$/);
});

test.each<[Record<string, unknown>, string]>([
  [{ 'nodes-per-worker': 2 }, '--nodes-per-worker needs nodes'],
  [{ hosts: 'a,b', 'nodes-per-worker': 2 }, 'nothing in it tells them of each other'],
  [{ hosts: 'a,b', 'nodes-per-worker': 2, wait: true }, 'a job gets the GPUs of one node'],
  [{ hosts: 'a', slurm: true }, '--slurm and --hosts do not go together'],
  [{ hosts: 'a', 'iteration-log': true }, 'takes records only from this machine'],
  [{ hosts: '-oProxyCommand=x' }, '--hosts takes different machines'],
  [{ hosts: 'a,a' }, '--hosts takes different machines'],
])('a session with %j is refused', async (flags, message) => {
  await expect(commands({ ...flags, command: ['true'] })).rejects.toThrow(message);
});

test.each<[Record<string, unknown>, string | null]>([
  [{ salloc: '-N 4 --gpus-per-node 8' }, 'a new Slurm allocation: salloc -N 4 --gpus-per-node 8'],
  [{ slurm: true }, 'the current Slurm allocation'],
  [{ hosts: 'a,b' }, 'a, b, through ssh'],
  [{}, null],
])('a dry run with %j says where its nodes come from', async (flags, nodes) => {
  const settings = parseSettings({ ...flags, command: ['true'] }, null);
  expect(await planDryRun({ settings, label: null, simulated: false })).toMatchObject({ nodes });
});

test('named GPUs do not limit the workers before Slurm has said how many nodes there are', async () => {
  expect(await commands({ salloc: '-N 4', gpus: '0,1', workers: 8, samples: 8, command: ['true'] })).toHaveLength(8);
});

test.each<[NodeJS.ProcessEnv, number]>([
  [{}, 0],
  [{ SLURM_JOB_ID: '7', SLURM_JOB_NUM_NODES: '1' }, 1],
  [{ SLURM_JOB_ID: '7', SLURM_JOB_NUM_NODES: '1', SLURMD_NODENAME: 'n1' }, 0],
  [{ SLURM_JOB_ID: '7', SLURM_JOB_NUM_NODES: '2', SLURMD_NODENAME: 'n1' }, 1],
])('without --slurm, %j gives %i warnings of unused nodes', (env, count) => {
  expect(unusedAllocationWarnings({ command: ['true'] }, env)).toHaveLength(count);
  expect(unusedAllocationWarnings({ command: ['true'], slurm: true }, env)).toEqual([]);
});
