import { expect, test } from 'vitest';
import { ClusterBox, expectExit } from './cluster-box.js';

const NAMES = ['a', 'b', 'c'];

test.each([
  ['Slurm', '--salloc=-N3 --gpus-per-node=1'],
  ['ssh', '--hosts=n1,n2,n3'],
])('over %s, a node that is cut off ends its job, which then runs once elsewhere', async (_, nodes) => {
  const box = await ClusterBox.up();
  const run = box.run('run', nodes, '--gpus', 0, ...box.jobs(...NAMES));
  const states = () => box.states(/^sh job\.sh/);
  await box.expectStarts(3);
  const cutOff = box.started().find(({ host }) => host === 'n2')?.name;

  await box.cluster.link('n2', 'down');
  await expect.poll(states, { timeout: 30_000 }).toEqual(['n1 runs', 'n3 runs']);
  // The job has ended before the engine gives the node up, so it never runs twice at once.
  const stateOfNode = () => box.published()?.hosts?.find(({ host }) => host === 'n2')?.state;
  expect(stateOfNode()).toBe('silent');
  await expect.poll(stateOfNode).toBe('lost');
  await box.cluster.link('n2', 'up');

  box.release();
  await expectExit(run, 0);
  expect(box.started().slice(3)).toMatchObject([{ name: cutOff, host: expect.stringMatching(/n1|n3/) }]);
  expect(box.lines('finished').sort()).toEqual(NAMES);
  box.expectEachCompletedOnce(NAMES.length);
  expect(box.only().report().warnings).toContainEqual(
    expect.objectContaining({ code: 'host_lost', message: expect.stringMatching(/n2 was lost: .* 26 ?s/) }),
  );
  await box.expectNothingLeft();
});
