import { fileURLToPath } from 'node:url';
import { expect, inject, test } from 'vitest';
import { kill } from '../support/box.js';
import { ClusterBox, expectExit } from './cluster-box.js';

const SCRIPT = fileURLToPath(new URL('all-reduce.py', import.meta.url));
const SUMS = ['rank 0 on n1: 3', 'rank 1 on n2: 3'];
const GROUP = '--nnodes {nnodes} --node-rank {node_rank} --master-addr {head_host} --master-port {head_port}';

async function startGroup() {
  const box = await ClusterBox.up(2);
  const flags = ['--nodes-per-worker', 2, '--samples', 1, '--env', 'GLOO_SOCKET_IFNAME=eth0'];
  const run = box.inSalloc('-N2', 'run', '--slurm', ...flags, '--', inject('torchrun'), ...GROUP.split(' '), SCRIPT);
  await expect.poll(() => box.lines('started').sort(), { timeout: 180_000 }).toEqual(SUMS);
  return { box, run };
}

test('torchrun on two nodes is one worker, which pauses as one and succeeds', async () => {
  const { box, run } = await startGroup();
  const states = () => box.states(/^\S*python\S* .*all-reduce\.py$/);
  expect((await box.status()).workers).toMatchObject([{ id: 'w0', hosts: ['n1', 'n2'] }]);
  await box.ok('pause', '--worker', 'w0');
  expect(states()).toEqual(['n1 stopped', 'n2 stopped']);
  await box.ok('resume', '--worker', 'w0');
  expect(states()).toEqual(['n1 runs', 'n2 runs']);

  box.release();
  await expectExit(run, 0);
  expect(box.lines('finished').sort()).toEqual(SUMS);
  box.expectEachCompletedOnce(1);
  await box.expectNothingLeft();
});

test('when one rank dies, the job fails as a whole and nothing is left on either node', async () => {
  const { box, run } = await startGroup();
  const rank = box.cluster.processes().find(({ host, command }) => host === 'n2' && command.endsWith(`-u ${SCRIPT}`));
  kill(rank?.pid, 'SIGKILL');
  await expectExit(run, 1);
  expect(box.only().outputs()).toMatchObject([{ status: 'failed' }]);
  await box.expectNothingLeft();
});
