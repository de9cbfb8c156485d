import fc from 'fast-check';
import { expect, test } from 'vitest';
import { Box, type TestSession } from '../support/box.js';
import { chaosSequences, playToEnd } from '../support/chaos.js';
import { scripted } from '../support/servers.js';

const SAMPLES = 40;

const WORK = {
  server: ['--concurrency', 4, '--restarts', 1, ...scripted('--ttft', 30, '--child')],
  jobs: ['--', 'sh', '-c', 'setsid sleep 600 & sleep 0.04'],
  socket: ['--restarts', 1, '--', 'python3', `${import.meta.dirname}/../../examples/socket_worker.py`, '{socket}'],
};

const worker = fc.constantFrom('w0', 'w1');
const step = fc.record({
  action: fc.oneof(
    {
      weight: 6,
      arbitrary: fc.record({
        verb: fc.constantFrom('pause', 'resume', 'hold'),
        worker: fc.option(worker, { nil: undefined, freq: 2 }),
      }),
    },
    { weight: 5, arbitrary: fc.record({ verb: fc.constantFrom('kill', 'restart', 'stop', 'crash-worker'), worker }) },
    { weight: 1, arbitrary: fc.record({ verb: fc.constantFrom('cancel', 'stop', 'crash-engine') }) },
  ),
  /** Not waiting lets orders overlap. */
  gapMs: fc.constantFrom(0, 0, 5, 40, 150),
});
const sequence = fc.record({
  work: fc.constantFrom(...(Object.keys(WORK) as (keyof typeof WORK)[])),
  retries: fc.constantFrom(0, 1),
  fromStart: fc.boolean(),
  steps: fc.array(step, { minLength: 3, maxLength: 12, size: 'max' }),
});

function expectEachOnce(session: TestSession) {
  const { issued, completed, failed, cancelled } = session.report().samples;
  const outputs = session.outputs();
  expect(completed + failed + cancelled).toBe(issued);
  expect(outputs.map(({ id }) => id)).toEqual(Array.from({ length: issued }, (_, index) => index));
  expect(outputs.filter(({ status }) => status === 'completed')).toHaveLength(completed);
  return outputs;
}

test.each(chaosSequences(sequence, 6))(
  'sequence %#: every sample ends once, there is a report, and nothing is left',
  async (chaos) => {
    const box = new Box();
    const session = await box.start(
      '--workers',
      2,
      '--samples',
      SAMPLES,
      '--retries',
      chaos.retries,
      ...WORK[chaos.work],
    );
    if (!chaos.fromStart) await session.until(({ state }) => state !== 'starting');
    await playToEnd(
      box,
      session,
      chaos.steps.map(({ action, gapMs }) => [action, gapMs]),
    );
    expect(session.report().outcome).toBe(JSON.parse(session.read('session.json')).snapshot.state);
    const before = expectEachOnce(session).filter(({ status }) => status === 'completed');

    await box.ok('continue', '--retry-failed');
    const after = expectEachOnce(session);
    expect(after.filter(({ status }) => status === 'completed')).toHaveLength(SAMPLES);
    expect(before.map(({ id }) => after[id])).toEqual(before);
    await box.expectNothingLeft();
  },
);
