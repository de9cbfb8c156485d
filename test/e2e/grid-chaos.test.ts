import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Box } from '../support/box.js';
import { chaosSequences, playToEnd } from '../support/chaos.js';
import { configServer } from '../support/grid.js';

const SAMPLES = 6;
const GRID = ['--grid', 'slots=1,0,2', '--grid', 'output-tokens=2,3', '--sweep', 'concurrency=1,2'];

const worker = fc.constantFrom('w0', 'w1');
const action = fc.oneof(
  {
    weight: 4,
    arbitrary: fc.record({
      verb: fc.constantFrom('pause', 'resume', 'hold'),
      worker: fc.option(worker, { nil: undefined }),
    }),
  },
  { weight: 4, arbitrary: fc.record({ verb: fc.constantFrom('kill', 'restart', 'stop', 'crash-worker'), worker }) },
  { weight: 3, arbitrary: fc.record({ verb: fc.constant('skip'), config: fc.boolean() }) },
  { weight: 1, arbitrary: fc.record({ verb: fc.constantFrom('cancel', 'stop', 'crash-engine'), now: fc.boolean() }) },
);
/** Not waiting lets orders overlap. */
const sequence = fc.array(fc.tuple(action, fc.constantFrom(0, 0, 30, 150, 400)), {
  minLength: 3,
  maxLength: 10,
  size: 'max',
});

test.each(
  chaosSequences(
    sequence.map((steps) => ({ steps })),
    2,
  ),
)('sequence %#: every configuration ends, is ranked only by a whole stage, and leaves nothing', async ({ steps }) => {
  const box = new Box();
  const session = await box.start(...GRID, '--workers', 2, '--samples', SAMPLES, '--warmup', 1, ...configServer());
  await playToEnd(box, session, steps);
  const before = session.report().configs?.filter(({ outcome }) => outcome === 'completed') ?? [];

  await box.run('continue', '--retry-failed');
  const { configs = [], stages, samples } = session.report();
  expect(samples.completed + samples.failed + samples.cancelled).toBe(samples.issued);
  expect(before.map(({ config }) => configs[config]?.result)).toEqual(before.map(({ result }) => result));
  for (const { params, outcome, result } of configs) {
    expect([params.slots === '0' ? 'failed' : 'completed', 'skipped'], JSON.stringify(steps)).toContain(outcome);
    if (outcome === 'completed')
      expect(stages.find(({ stage }) => stage === result?.stage)?.samples.issued).toBe(SAMPLES);
  }
  await box.expectNothingLeft();
});
