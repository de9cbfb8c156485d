import { expect, test } from 'vitest';
import { warningCodes } from '../support/box.js';
import { ClusterBox, expectExit } from './cluster-box.js';

test('a job that ends on a node that is cut off is counted once, although the link returns', async () => {
  const box = await ClusterBox.up(2);
  const job = 'echo $0 $(hostname) >> started; until [ -e go ] || [ -e go-$(hostname) ]; do sleep 0.2; done';
  const jobs = ['--dataset', box.write('jobs.txt', 'a\nb'), '--', 'sh', '-c', `${job}; echo $0 >> finished`, '{}'];
  const run = box.run('run', '--salloc=-N2', '--workers', 2, ...jobs);
  await box.expectStarts(2);

  await box.cluster.link('n2', 'down');
  box.write('go-n2', '');
  await expect.poll(() => box.lines('finished')).toHaveLength(1);
  await expect.poll(() => box.published()?.hosts?.map(({ state }) => state)).toEqual(['up', 'lost']);
  await box.cluster.link('n2', 'up');
  // Once the node's step is gone, it has delivered all that it ever will.
  await expect.poll(() => box.cluster.processes().filter(({ host }) => host === 'n2')).toEqual([]);
  expect((await box.status()).samples).toMatchObject({ completed: 0, failed: 0 });

  box.release();
  await expectExit(run, 0);
  box.expectEachCompletedOnce(2);
  const session = box.only();
  expect(session.outputs().map(({ worker }) => worker)).toEqual(['w0', 'w0']);
  expect(warningCodes(session.report())).toContain('host_lost');
  await box.expectNothingLeft();
});
