import { expect, test } from 'vitest';
import { Box } from '../support/box.js';
import { configServer, seenBy } from '../support/grid.js';

test('--stop-on-miss ends a sweep after the step that misses, and leaves nothing to continue', async () => {
  const box = new Box();
  const sweep = ['--sweep', 'concurrency=1,2,4,8', '--samples', 4, '--slo', 'latency<560ms', '--stop-on-miss'];
  const { code, stdout, session } = await box.finish(...sweep, ...configServer(2, 300));
  const { stages, outcome } = session.report();
  expect([code, outcome, stages.map(({ slo }) => slo?.met)]).toEqual([0, 'completed', [true, true, false]]);
  expect(stdout).toContain('at the first miss, so the sweep did not run 8');
  expect((await box.run('continue')).stderr).toContain('Nothing is left');
});

test('a ramp raises the concurrency without a break, and says where the SLO first broke', async () => {
  const box = new Box();
  const ramp = ['--ramp', 'concurrency=1..4', '--duration', '4s', '--slo', 'latency.p50<400ms'];
  const { code, stdout, session } = await box.finish(...ramp, ...configServer(2, 300));
  const { stages, max_load } = session.report();
  expect(stages.map(({ load }) => load.concurrency)).toEqual([1, 2, 3, 4]);
  expect([code, max_load]).toMatchObject([
    0,
    { method: 'ramp', complete: true, missed_stage: (max_load?.stage ?? 0) + 1 },
  ]);
  // At 3, about every other request waits for a slot.
  expect([3, 4]).toContain(max_load?.missed_value);
  expect(stdout).toContain(`the SLO first broke at concurrency ${max_load?.missed_value}`);
});

test('a ramp of rates that stops at a miss sends no more', async () => {
  const box = new Box();
  const ramp = ['--ramp', 'rate=10..40', '--duration', '10s', '--slo', 'latency<1ms', '--stop-on-miss'];
  const { code, session } = await box.finish(...ramp, ...configServer(8));
  const { stages, max_load } = session.report();
  expect([code, max_load?.value, max_load?.missed_value, max_load?.complete]).toEqual([3, null, 11.5, true]);
  expect(stages.length).toBeLessThan(10);
});

test('a timed warm-up comes before the load, and is in no figure', async () => {
  const box = new Box();
  const session = await box.start('--warmup', '1s', '--samples', 3, '--concurrency', 1, ...configServer('gated'));
  const { warmup, samples } = await session.until(({ warmup }) => warmup?.issued && warmup.progress === 1);
  expect([warmup, samples.completed]).toEqual([{ issued: 1, planned: null, progress: 1 }, 0]);
  box.write('open', '');
  await session.ended();
  expect([seenBy(box).requests.length, session.report().samples.issued]).toEqual([4, 3]);
});
