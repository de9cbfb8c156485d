import { expect, onTestFinished, test, vi } from 'vitest';
import { exactly } from '../../../src/engine/load/sample-queue.js';
import { emptyReply, type Reply, type SampleError } from '../../../src/engine/protocol/attempt.js';
import { CAPABILITIES } from '../../../src/engine/protocol/capabilities.js';
import type { Control } from '../../../src/engine/protocol/control.js';
import { applyControl } from '../../../src/engine/session/controls.js';
import { Session } from '../../../src/engine/session/session.js';
import { ABORTED, type Target } from '../../../src/engine/targets/target.js';
import { adoptClock, clockOffsetMs, nowMs } from '../../../src/engine/util/clock.js';

// Fake timers do not reach this module's own.
vi.mock('node:timers/promises', () => ({
  setTimeout: (ms: number) => new Promise((resolve) => setTimeout(resolve, ms)),
}));

/** A session of four samples, two at a time, whose target answers only when the test says so. */
function fakeSession({ workers = 1, restarts = 0, retries = 0, timeoutMs = null as number | null, planned = {} } = {}) {
  vi.useFakeTimers({
    toFake: ['hrtime', 'setTimeout', 'clearTimeout', 'setInterval', 'clearInterval', 'setImmediate'],
  });
  onTestFinished(() => void vi.useRealTimers());
  const open = new Map<number, (reply: Reply) => void>();
  const unready = new Set<string>();
  const prepared = { promise: Promise.resolve() };
  const answer = (sample: number, error: SampleError | null = null) => {
    open.get(sample)?.(emptyReply(nowMs(), error));
    open.delete(sample);
    return pass();
  };
  const target: Target = {
    capabilities: CAPABILITIES.openai,
    probe: async ({ worker }) => (unready.has(worker) ? { state: 'waiting', detail: '' } : { state: 'ready' }),
    issue: ({ sample }) => new Promise((resolve) => open.set(sample, resolve)),
    abort: (sample) => {
      open.get(sample)?.(emptyReply(nowMs(), ABORTED));
      open.delete(sample);
    },
    progress: () => null,
    close: async () => undefined,
  };
  const plan = {
    ...{ target: { kind: 'openai' }, steps: null, slo: null, warmup: 0, length: exactly(4) },
    load: { mode: 'concurrency', concurrency: 2 },
    workers: { command: null, gpus: Array(workers).fill([]), ready_timeout_ms: null, restarts },
    patience: { timeout_ms: timeoutMs, drain_timeout_ms: null, retries, max_error_rate: 0 },
    ...planned,
  };
  const session = new Session({
    ...{ plan, target, needs: {}, resumed: null, redact: String, prepare: () => prepared.promise },
    dataset: { rowFor: (number: number) => ({ number, row: { input: '' } }) },
    events: { attempt() {}, event() {}, observe() {} },
  } as never);
  const start = () => pass(session.start());
  const control = (given: Control) => pass(applyControl(session, given).catch(String));
  const crash = (index: number) => pass(session.workers[index].instance?.lose('it crashed'));
  const phases = () => [session.phase, ...session.workers.map(({ state }) => state.phase)];
  return { session, open, unready, prepared, answer, start, control, crash, phases };
}

async function pass(_: unknown = null, ms = 100) {
  await vi.advanceTimersByTimeAsync(ms);
}

test('the load waits for every worker, and the session ends once each sample has', async () => {
  const { session, open, unready, answer, start, phases } = fakeSession({ workers: 2 });
  unready.add('w1');
  await start();
  expect([phases(), open.size]).toEqual([['starting', 'ready', 'starting'], 0]);
  await pass(unready.clear());
  expect([phases(), open.size]).toEqual([['running', 'ready', 'ready'], 2]);
  for (const sample of [0, 1, 2, 3]) await answer(sample);
  expect([await session.ended, phases()]).toEqual([
    { outcome: 'completed', failure: null },
    ['ending', 'down', 'down'],
  ]);
});

test('a stop issues nothing more, a resume undoes it, and the first conclusion stands', async () => {
  const { session, open, answer, start, control } = fakeSession();
  await start();
  await control({ verb: 'stop' });
  await answer(0);
  expect([session.phase, [...open.keys()]]).toEqual(['stopping', [1]]);
  await control({ verb: 'resume' });
  expect([session.phase, [...open.keys()]]).toEqual(['running', [1, 2]]);
  await control({ verb: 'cancel' });
  session.conclude('failed', 'too late');
  expect([await session.ended, session.counts]).toEqual([
    { outcome: 'cancelled', failure: null },
    { completed: 1, failed: 0, cancelled: 2 },
  ]);
});

test('a crashed worker comes back after its backoff, and the session fails once no restart is left', async () => {
  const { session, open, start, crash, phases } = fakeSession({ restarts: 1, retries: 1 });
  await start();
  await crash(0);
  expect([phases(), session.workers[0].recovering, open.size]).toEqual([['running', 'starting'], true, 0]);
  await pass(null, 500);
  expect([phases(), [...open.keys()]]).toEqual([
    ['running', 'ready'],
    [0, 1],
  ]);
  await crash(0);
  expect(await session.ended).toEqual({ outcome: 'failed', failure: expect.stringContaining('it crashed') });
});

test('after every worker was taken down, the load waits for all that come back together', async () => {
  const { open, unready, start, control, phases } = fakeSession({ workers: 2 });
  await start();
  for (const worker of ['w0', 'w1']) await control({ verb: 'kill', worker });
  unready.add('w1');
  await control({ verb: 'resume' });
  expect([phases(), open.size]).toEqual([['awaitingWorkers', 'ready', 'starting'], 0]);
  await pass(unready.clear());
  expect(phases()).toEqual(['running', 'ready', 'ready']);
});

test('a draining worker that crashes is not restarted, and is no fault of the session', async () => {
  const { session, start, control, crash } = fakeSession({ workers: 2, restarts: 1 });
  await start();
  await control({ verb: 'stop', worker: 'w0' });
  expect(session.workers[0].state).toEqual({ phase: 'ready', draining: true });
  await crash(0);
  expect([session.phase, session.workers[0].state]).toEqual(['running', { phase: 'down', fault: null }]);
});

test('workers that are restarted while the dataset is prepared get no load until all are ready', async () => {
  const { open, unready, prepared, start, control, phases } = fakeSession({ workers: 2 });
  prepared.promise = new Promise((resolve) => setTimeout(resolve, 5000));
  await start();
  for (const worker of ['w0', 'w1']) await control({ verb: 'kill', worker });
  unready.add('w1');
  await pass(control({ verb: 'resume' }), 5000);
  expect([phases(), open.size]).toEqual([['awaitingWorkers', 'ready', 'starting'], 0]);
});

test('stopping a worker during its last crash does not hide the fault', async () => {
  const { session, start } = fakeSession();
  await start();
  session.workers[0].instance?.fail({ note: 'crashed', summary: 'It crashed.' }, 'never');
  expect(session.workers[0].state).toMatchObject({ phase: 'ending', crashed: true });
  await pass(session.workers[0].drain());
  expect(session.phase).toBe('ending');
  expect(await session.ended).toMatchObject({ outcome: 'failed' });
});

test('a control from the socket is checked', async () => {
  const { session } = fakeSession();
  await expect(applyControl(session, { verb: 'puase' } as never)).rejects.toThrow('no control verb "puase"');
});

test('a pause stops the deadlines of its worker', async () => {
  const { session, start } = fakeSession({ timeoutMs: 1000 });
  await start();
  await pass(session.workers[0].pause('worker'), 5000);
  expect(session.counts.failed).toBe(0);
  await pass(session.workers[0].resume(), 1000);
  expect([session.counts.failed, session.lastError?.kind]).toEqual([2, 'timeout']);
});

test('the last step of a sweep gets its result, even if its time runs out in the middle of an advance', async () => {
  const steps = { knob: 'concurrency', levels: [1] };
  const { session, answer, start } = fakeSession({
    planned: { steps, length: { ...exactly(4), max_duration_ms: 1000 } },
  });
  await start();
  const { runner } = session;
  await pass(null, 900 - runner.measured.clock.read());
  const moveOn = runner.moveOn.bind(runner);
  const offsetMs = clockOffsetMs();
  onTestFinished(() => adoptClock(offsetMs));
  vi.spyOn(runner, 'moveOn').mockImplementationOnce(() => {
    moveOn();
    adoptClock(offsetMs + 200);
  });
  await answer(0);
  expect((await session.ended).outcome).toBe('completed');
  expect(runner.results).toMatchObject([{ level: 1, skipped: false }]);
});
