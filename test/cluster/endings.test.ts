import { expect, test } from 'vitest';
import { warningCodes } from '../support/box.js';
import { ClusterBox, expectExit } from './cluster-box.js';

const NAMES = ['quick0', 'quick1', 'a', 'b', 'c', 'd'];
const RUN = ['run', '--salloc=-N3 --gpus-per-node=1', '--gpus', 'all'];

/** Resolves once two jobs are done, three run and one waits. */
async function startJobs(box: ClusterBox) {
  const run = box.run(...RUN, ...box.jobs(...NAMES));
  await box.expectStarts(5);
  await expect.poll(() => box.published()?.samples).toMatchObject({ completed: 2, in_flight: 3 });
  return { run };
}

async function expectContinueFinishes(box: ClusterBox) {
  box.release();
  await box.ok('continue');
  box.expectEachCompletedOnce(NAMES.length);
  expect(box.lines('finished').sort()).toEqual([...NAMES].sort());
  await box.expectNothingLeft();
}

test('after kill -9 of the engine, no process or allocation is left, and continue does the rest', async () => {
  const box = await ClusterBox.up();
  const { run } = await startJobs(box);
  box.killEngine();
  await expectExit(run, 1);
  await box.expectNothingLeft();
  expect((await box.status()).state).toBe('interrupted');
  await expectContinueFinishes(box);
});

test('a pending allocation says why it waits, and is withdrawn after kill -9 of the engine', async () => {
  const box = await ClusterBox.up();
  await expectExit(box.login('salloc', '--no-shell', '-N3', '--exclusive'), 0);
  const run = box.run(...RUN, ...box.jobs(...NAMES));
  await expect.poll(() => run.output.stderr).toContain('Slurm job 2 is pending (Resources)');
  box.killEngine();
  await expectExit(run, 1);
  await expect.poll(() => box.slurmJobs()).toEqual(['1']);
  await box.cluster.ask('login', 'scancel', '1');
  await box.expectNothingLeft();
  expect(box.started()).toEqual([]);
});

test('scancel stops the session with a report in which no job has failed, and continue does the rest', async () => {
  const box = await ClusterBox.up();
  const { run } = await startJobs(box);
  await box.cluster.ask('login', 'scancel', '1');
  await expectExit(run, 0);
  const report = box.only().report();
  expect(report).toMatchObject({ outcome: 'stopped', samples: { completed: 2, failed: 0 } });
  expect(warningCodes(report)).toContain('allocation_ended');
  expect(warningCodes(report)).not.toContain('host_lost');
  await box.expectNothingLeft();
  await expectContinueFinishes(box);
});
