import { rmSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { Box, kill, stateOf, type TestSession } from '../support/box.js';
import { scripted } from '../support/servers.js';

/** Two servers, each with a child in a session of its own, and two samples that hang on each until `open` exists. */
async function hanging(box: Box, ...flags: (string | number)[]) {
  const session = await box.start(
    '--workers',
    2,
    '--concurrency',
    4,
    '--samples',
    12,
    ...flags,
    ...scripted('--gate', 'open', '--child'),
  );
  const { workers } = await session.until(
    ({ oldest }) => oldest.length === 4 && oldest.every(({ chunks }) => chunks === 1),
  );
  const trees = workers.map(({ id, pid }) => [pid, Number(/child (\d+)/.exec(session.read(`logs/${id}.log`))?.[1])]);
  return { session, trees, states: (index: number) => trees[index]?.map(stateOf) };
}

const workerStates = async (session: TestSession) => (await session.snapshot()).workers.map(({ state }) => state);

test('pause and resume reach the children of one worker or of all, and can be repeated', async () => {
  const box = new Box();
  const { session, states } = await hanging(box);
  await box.ok('pause', '--worker', 'w1');
  await box.ok('pause', '--worker', 'w1');
  expect(states(1)).toEqual(['T', 'T']);
  expect(states(0)).not.toContain('T');
  expect(await workerStates(session)).toEqual(['busy', 'paused']);

  await box.ok('pause');
  expect(states(0)).toEqual(['T', 'T']);
  expect(JSON.parse(await box.ok('status', '--json'))).toMatchObject({
    state: 'paused',
    samples: { planned: 12, queued: 8, in_flight: 4 },
  });

  await box.ok('resume', '--worker', 'w0');
  box.write('open', '');
  const alone = await session.until(({ samples }) => samples.completed === 10);
  expect(alone.samples.in_flight).toBe(2);
  expect(states(1)).toEqual(['T', 'T']);
  await box.ok('resume');
  expect((await box.run('wait')).code).toBe(0);
  expect(session.report().samples).toMatchObject({ issued: 12, completed: 12, disturbed: 4 });
  await box.expectNothingLeft();
});

test("kill ends a paused worker's tree and cancels its samples; only its own resume brings it back", async () => {
  const box = new Box();
  const { session, states, trees } = await hanging(box);
  await session.control({ verb: 'pause', worker: 'w0' });
  expect(await box.ok('kill', '--worker', 'w0')).toContain('2 requests cancelled');
  expect(states(0)).toEqual([null, null]);
  await box.ok('kill', '--worker', 'w0');
  expect(await session.control({ verb: 'resume' })).toContain('Still down: w0');

  await box.ok('resume', '--worker', 'w0');
  await box.ok('restart', '--worker', 'w1');
  const { workers } = await session.snapshot();
  expect(workers.map(({ restarts }) => restarts)).toEqual([1, 1]);
  expect(workers[1]?.pid).not.toBe(trees[1]?.[0]);
  expect(states(1)).toEqual([null, null]);
  box.write('open', '');
  expect((await session.ended()).exit_code).toBe(0);
  expect(session.report().samples).toMatchObject({ issued: 12, completed: 6, cancelled: 6, failed: 0 });
  await box.expectNothingLeft();
});

test('stop resumes what is paused, lets it finish, and returns once the report is there', async () => {
  const box = new Box();
  const { session } = await hanging(box);
  await session.control({ verb: 'pause' });
  const stopping = box.run('stop');
  await session.until(({ state }) => state === 'draining');
  box.write('open', '');
  expect((await stopping).code).toBe(0);
  expect(session.report()).toMatchObject({ outcome: 'stopped', samples: { issued: 4, completed: 4 } });
  expect((await box.run('wait')).code).toBe(0);
  expect(await box.ok('stop')).toContain('already ended');
  await box.expectNothingLeft();
});

test('resume undoes a stop, and a stopped worker frees its GPU while the other goes on', async () => {
  const box = new Box();
  const { session, states } = await hanging(box);
  const stopping = session.control({ verb: 'stop' });
  await session.until(({ state }) => state === 'draining');
  const undone = expect(stopping).rejects.toThrow('resumed before');
  await expect(session.control({ verb: 'restart', worker: 'w0' })).rejects.toThrow('The session is stopping');
  await session.control({ verb: 'resume' });
  await undone;

  await session.control({ verb: 'hold', worker: 'w0' });
  const lending = session.control({ verb: 'stop', worker: 'w1' });
  expect(await workerStates(session)).toEqual(['held', 'stopping']);
  box.write('open', '');
  await lending;
  expect(states(1)).toEqual([null, null]);
  expect((await session.until(({ samples }) => samples.in_flight === 0)).state).toBe('held');
  await session.control({ verb: 'resume' });
  await session.ended();
  expect(session.outputs().filter(({ worker }) => worker === 'w1')).toHaveLength(2);
  expect(session.report().samples).toMatchObject({ issued: 12, completed: 12 });
});

test('cancel ends even workers that ignore SIGTERM, and reports', async () => {
  const box = new Box();
  const session = await box.start('--concurrency', 3, ...scripted('--gate', 'open', '--stubborn'));
  const { workers } = await session.until(({ samples }) => samples.in_flight === 3);
  await box.ok('cancel');
  expect(stateOf(workers[0]?.pid)).toBeNull();
  expect(session.report()).toMatchObject({
    outcome: 'cancelled',
    samples: { issued: 3, cancelled: 3 },
    throughput: { samples_per_s: null },
  });
  expect((await box.run('wait')).code).toBe(130);
});

test('a worker that is killed from outside fails its samples and is explained; the rest goes on', async () => {
  const box = new Box();
  const { session, trees, states } = await hanging(box);
  kill(trees[0]?.[0], 'SIGKILL');
  const { workers } = await session.until((snapshot) => snapshot.workers[0]?.state === 'down');
  expect(workers[0]?.note).toContain('SIGKILL, not sent by benchtop');
  expect(states(0)).toEqual([null, null]);
  box.write('open', '');
  expect(await session.ended()).toMatchObject({ state: 'completed', exit_code: 1 });
  const { samples, warnings } = session.report();
  expect(samples.failed).toBeGreaterThanOrEqual(2);
  expect(samples.completed + samples.failed).toBe(12);
  expect(warnings.find(({ code }) => code === 'worker_died')?.message).toMatch(/w0 died.*listening/s);
});

test('when the last worker dies, the session fails and reports', async () => {
  const box = new Box();
  const { session, trees } = await hanging(box);
  for (const [pid] of trees) kill(pid, 'SIGKILL');
  const { code, stderr } = await box.run('wait');
  expect([code, session.report().outcome]).toEqual([1, 'failed']);
  expect(stderr).toContain('Every worker is down');
});

test('without a terminal, SIGINT cancels and a hang-up only detaches', async () => {
  const box = new Box();
  for (const [signal, code, state] of [
    ['SIGINT', 130, 'cancelled'],
    ['SIGHUP', 4, 'running'],
  ] as const) {
    const running = box.run('run', '--name', signal, ...scripted('--gate', 'open'));
    await expect.poll(async () => (await box.run('status', signal)).stdout).toContain('running');
    running.child.kill(signal);
    expect((await running).code).toBe(code);
    expect(JSON.parse(await box.ok('status', signal, '--json')).state).toBe(state);
  }
});

test('workers that come back together share the load again, and the report tells of their absence', async () => {
  const box = new Box();
  box.write('loaded-w0', '');
  box.write('loaded-w1', '');
  const session = await box.start(
    '--workers',
    2,
    '--concurrency',
    4,
    ...scripted('--gate', 'open', '--load-gate', 'loaded-{worker}'),
  );
  await session.until(({ samples }) => samples.in_flight === 4);
  await session.control({ verb: 'hold' });
  await box.ok('kill', '--worker', 'w0', '--worker', 'w1');
  rmSync(join(box.dir, 'loaded-w1'));
  const resuming = session.control({ verb: 'resume' });
  expect(await session.until(({ workers }) => workers[0]?.state === 'idle')).toMatchObject({
    state: 'starting',
    samples: { in_flight: 0 },
  });
  box.write('loaded-w1', '');
  await resuming;
  expect((await session.snapshot()).workers.map(({ in_flight }) => in_flight)).toEqual([2, 2]);
  await session.control({ verb: 'cancel' });
  expect(session.report().warnings.map(({ message }) => message)).toContainEqual(
    expect.stringMatching(/^w1 went down 1 time \(killed by the user\)/m),
  );
});
