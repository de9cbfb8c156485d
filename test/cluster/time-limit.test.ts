import { expect, test } from 'vitest';
import { ClusterBox, expectExit } from './cluster-box.js';

test('a session stops with a report before its time limit, and continue finishes it in another allocation', async () => {
  const box = await ClusterBox.up(2);
  const names = ['quick', 'a', 'b', 'c'];
  const startedMs = Date.now();
  const run = box.inSalloc('-N2 --gpus-per-node=1 -t 1', 'run', '--slurm', '--gpus', 'all', ...box.jobs(...names));
  await expectExit(run, 0);
  // It uses three quarters of so short an allocation.
  expect(Date.now() - startedMs).toBeGreaterThan(43_000);
  const { outcome, samples, warnings } = box.only().report();
  expect({ outcome, samples }).toMatchObject({ outcome: 'stopped', samples: { completed: 1, failed: 0 } });
  expect(warnings).toContainEqual(
    expect.objectContaining({ code: 'allocation_ended', message: expect.stringContaining('reaches its time limit') }),
  );
  await box.expectNothingLeft();
  expect(await box.cluster.ask('login', 'scontrol', 'show', 'job', '1')).toContain('JobState=COMPLETED');

  box.release();
  await expectExit(box.inSalloc('-N2 --gpus-per-node=1', 'continue'), 0);
  box.expectEachCompletedOnce(names.length);
  expect(box.lines('finished').sort()).toEqual(names.sort());
  await box.expectNothingLeft();
});
