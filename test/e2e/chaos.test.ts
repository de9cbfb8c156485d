import fc from 'fast-check';
import { expect, test } from 'vitest';
import type { Control } from '../../src/engine/protocol/control.js';
import { Box, kill, stateOf, type TestSession } from '../support/box.js';
import { chaosSequences, sendOrder } from '../support/chaos.js';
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

async function act(session: TestSession, action: { verb: string; worker?: string }) {
  if (!action.verb.startsWith('crash')) {
    await sendOrder(session, action as Control);
    return;
  }
  const { engine_pid, workers } = await session.snapshot();
  const pid = action.verb === 'crash-engine' ? engine_pid : workers.find(({ id }) => id === action.worker)?.pid;
  if (pid && stateOf(pid) !== null) kill(pid, 'SIGKILL');
}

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
    const orders = [];
    for (const { action, gapMs } of chaos.steps) {
      orders.push(act(session, action));
      await new Promise((resolve) => setTimeout(resolve, gapMs));
    }
    // Whatever state that has left, resuming must lead to an end.
    const last = await session.until(({ state, exit_code, workers }) => {
      if (state === 'held' || workers.some((each) => each.state === 'paused' || each.state === 'held'))
        orders.push(act(session, { verb: 'resume' }));
      return exit_code !== null;
    });
    await Promise.all(orders);
    await box.expectNothingLeft();
    expect(last.failure ?? '', JSON.stringify(chaos)).not.toContain('failed inside');
    if (last.state === 'interrupted') await box.ok('report');
    expect(session.report().outcome).toBe(JSON.parse(session.read('session.json')).snapshot.state);
    const before = expectEachOnce(session).filter(({ status }) => status === 'completed');

    await box.ok('continue', '--retry-failed');
    const after = expectEachOnce(session);
    expect(after.filter(({ status }) => status === 'completed')).toHaveLength(SAMPLES);
    expect(before.map(({ id }) => after[id])).toEqual(before);
    await box.expectNothingLeft();
  },
);
