import { expect, test } from 'vitest';
import { shellWords } from '../../src/engine/util/text.js';
import { warningCodes } from '../support/box.js';
import { BENCHTOP, ClusterBox, expectExit } from './cluster-box.js';

const NAMES = ['quick', 'a', 'b', 'c'];
const NODES = '-N2 --gpus-per-node=1';

/** Resolves once one job is done, two run and one waits. */
async function submit() {
  const box = await ClusterBox.up(2);
  const run = shellWords([...BENCHTOP, 'run', '--slurm', '--gpus', 'all', ...box.jobs(...NAMES)]);
  await expectExit(box.login('sbatch', ...NODES.split(' '), box.write('batch.sh', `#!/bin/sh\nexec ${run}\n`)), 0);
  await box.expectStarts(3);
  await expect.poll(() => box.published()).toMatchObject({ host: 'n1', samples: { completed: 1, in_flight: 2 } });
  return box;
}

test('from the login node, a session inside sbatch is watched, steered and stopped', async () => {
  const box = await submit();
  const states = () => box.states(/^sh job\.sh/);
  expect(await box.status()).toMatchObject({ state: 'running', workers: [{ host: 'n1' }, { host: 'n2' }] });
  expect(await box.ok('logs')).toMatch(/^(?=.*runs on n1)(?=.*runs on n2)/s);

  await expect.poll(() => box.ok('status', '--tmux')).toMatch(/^job /);

  await box.ok('pause');
  expect(states()).toEqual(['n1 stopped', 'n2 stopped']);
  await box.ok('resume');
  expect(states()).toEqual(['n1 runs', 'n2 runs']);

  const tmux = box.terminal(['attach']);
  await tmux.waitFor(/w0 .*busy.*w1 .*busy/s);
  tmux.keys('p');
  await expect.poll(states).toEqual(['n1 stopped', 'n2 runs']);
  tmux.keys('r');
  await expect.poll(states).toEqual(['n1 runs', 'n2 runs']);

  const stop = box.run('stop');
  await expect.poll(() => box.published()?.state).toBe('draining');
  box.release();
  await expectExit(stop, 0);
  expect(await tmux.waitFor(/\[exit \d+\]/)).toContain('[exit 0]');
  expect(box.only().report()).toMatchObject({ outcome: 'stopped', samples: { completed: 3, failed: 0 } });
  await box.expectNothingLeft();
});

test.each(['scancel', 'kill -9'])('after %s inside sbatch, continue works from the login node', async (ending) => {
  const box = await submit();
  if (ending === 'scancel') await box.cluster.ask('login', 'scancel', '1');
  else box.killEngine();
  await box.expectNothingLeft();
  const report = JSON.parse(await box.ok('report', '--json'));
  expect(report).toMatchObject({
    outcome: ending === 'scancel' ? 'stopped' : 'interrupted',
    samples: { completed: 1, failed: 0 },
  });
  expect(warningCodes(report).includes('allocation_ended')).toBe(ending === 'scancel');

  box.release();
  await box.ok('continue', `--salloc=${NODES}`);
  box.expectEachCompletedOnce(NAMES.length);
  expect(box.lines('finished').sort()).toEqual([...NAMES].sort());
  await box.expectNothingLeft();
});
