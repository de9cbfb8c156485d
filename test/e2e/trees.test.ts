import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { FILES } from '../../src/engine/protocol/session-folder.js';
import { allAre, IDLE, parentOf, printedPids, processesIn, statesOf } from '../engine/processes/bench.js';
import { Box, kill, readProc, stateOf, type TestSession } from '../support/box.js';

/** An orphan with no environment, a child in a session of its own, and the job itself. */
const JOB = 'exec >>pids 2>&1; (env -i setsid sh -c "$IDLE" &); setsid sh -c "$IDLE" & echo pid $$; wait';

interface Running {
  box: Box;
  session: TestSession;
  pids: number[];
  engine: number | null;
  guardian: number;
}

async function startJob(prelude = ''): Promise<Running> {
  const box = new Box({ IDLE });
  const session = await box.start('--', 'sh', '-c', `${prelude}${JOB}`);
  const pids = await printedPids(join(box.dir, 'pids'), 3);
  // The box cannot find the process that has no environment.
  onTestFinished(() => {
    for (const pid of processesIn(box.dir)) kill(pid, 'SIGKILL');
  });
  const { engine_pid, workers } = await session.until(({ workers }) => workers[0]?.pid);
  const guardian = parentOf(workers[0]?.pid ?? 0);
  expect(readProc(guardian, 'cmdline')).toContain('guardian.js');
  return { box, session, pids, engine: engine_pid, guardian };
}

test('after kill -9 of the engine nothing is left, although it was paused and ignores SIGTERM', async () => {
  const { box, session, pids, engine } = await startJob("trap '' TERM; ");
  await session.control({ verb: 'pause' });
  allAre('T', pids);
  kill(engine, 'SIGKILL');
  await expect.poll(() => statesOf(pids)).toBe('gone gone gone');
  await box.expectNothingLeft();
});

test.for(['SIGKILL', 'SIGTERM'] as const)(
  'after %s to the guardian the trees end and the session fails',
  async (signal) => {
    const { box, session, pids, guardian } = await startJob();
    await session.control({ verb: 'pause' });
    kill(guardian, signal);
    expect(await session.ended()).toMatchObject({ state: 'failed', failure: expect.stringContaining('guardian') });
    allAre('gone', pids);
    expect(session.report().outcome).toBe('failed');
    await box.expectNothingLeft();
  },
);

test('after kill -9 of both, the next command cleans up, and spares another session', async () => {
  const [{ box, pids, engine, guardian }, neighbour] = await Promise.all([startJob(), startJob()]);
  // Stopped first, so that neither gets to act on the other's death.
  for (const signal of ['SIGSTOP', 'SIGKILL'] as const) for (const pid of [engine, guardian]) kill(pid, signal);
  await expect.poll(() => [stateOf(engine), stateOf(guardian)]).toEqual([null, null]);
  allAre('runs', pids);
  expect(await box.ok('ls')).toContain('interrupted');
  allAre('gone', pids);
  allAre('runs', neighbour.pids);
  await box.expectNothingLeft();
});

test("looking at a copy of a live session's folder ends nothing", async () => {
  const { box, session, pids } = await startJob();
  const copy = join(box.dir, 'copy');
  cpSync(session.folder, copy, { recursive: true });
  // Without its socket, the copy looks like a session whose engine has died.
  const card = JSON.parse(session.read(FILES.manifest));
  box.write(join('copy', FILES.manifest), JSON.stringify({ ...card, runtime_dir: join(box.dir, 'nowhere') }));
  expect(await box.ok('status', copy, '--json')).not.toContain('interrupted');
  await box.run('report', copy);
  allAre('runs', pids);
  expect((await session.snapshot()).samples.in_flight).toBe(1);
});
