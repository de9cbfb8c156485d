import { execFileSync, spawn, spawnSync } from 'node:child_process';
import { existsSync, rmSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { allAre, IDLE, parentOf, printedPids } from '../engine/processes/bench.js';
import { BIN, Box, kill, readProc, stateOf } from '../support/box.js';

/** Preloaded, it makes a Node.js process spin for ever on SIGUSR2, which no SIGCONT mends. */
const SPINNER =
  'process.on("SIGUSR2", () => { require("fs").writeFileSync(process.env.TMPDIR + "/spinning-" + process.pid, ""); for (;;); })';

async function startJob() {
  const box = new Box({ IDLE });
  box.env.NODE_OPTIONS = `--require ${join(box.dir, box.write('spinner.cjs', SPINNER))}`;
  const script = '[ $0 = 0 ] || exec sh -c "$IDLE" >pids';
  const session = await box.start('--samples', 2, '--', 'sh', '-c', script, '{sample}');
  const pids = await printedPids(join(box.dir, 'pids'), 1);
  const engine = (await session.snapshot()).engine_pid ?? 0;
  const spin = async (pid: number) => {
    kill(pid, 'SIGUSR2');
    await expect.poll(() => existsSync(join(box.dir, `spinning-${pid}`))).toBe(true);
    // It must not starve the tests beside it.
    execFileSync('renice', ['-n', '19', '-p', String(pid)]);
  };
  return { box, session, pids, engine, guardian: parentOf(pids[0]), spin };
}

type Running = Awaited<ReturnType<typeof startJob>>;

async function expectCancelled({ box, session, pids }: Running) {
  const said = await box.ok('cancel');
  allAre('gone', pids);
  expect(session.report()).toMatchObject({ outcome: 'cancelled', samples: { issued: 2, completed: 1, cancelled: 1 } });
  expect(await session.ended()).toMatchObject({ state: 'cancelled', exit_code: 130 });
  await box.expectNothingLeft();
  return said;
}

/** A session that was started through the library runs in the user's own program, which cancel must not signal. */
async function expectProgramSpared() {
  const box = new Box();
  const library = join(dirname(BIN), '../dist/index.js');
  const program = `const { startSession } = await import(${JSON.stringify(library)});
    await (await startSession({ flags: { command: ['sleep', '600'] } })).wait();`;
  const child = spawn(process.execPath, ['--input-type=module', '-e', program], { cwd: box.dir, env: box.env });
  onTestFinished(() => void child.kill('SIGKILL'));
  await expect.poll(() => box.ok('ls')).toMatch(/running|starting/);
  kill(child.pid, 'SIGSTOP');
  expect(await box.run('cancel')).toMatchObject({ code: 1, stderr: expect.stringContaining('inside another program') });
  expect(stateOf(child.pid)).toBe('T');
}

/** Preloaded, it blocks an engine in the middle of its report until the file `go` exists. */
const SLOW_REPORT = `const fs = require('fs');
  const { open } = fs.promises;
  fs.promises.open = (path, ...rest) => {
    if (path.includes('outputs.jsonl')) {
      fs.writeFileSync('reporting', '');
      while (!fs.existsSync('go')) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 50);
    }
    return open(path, ...rest);
  };
  require('module').syncBuiltinESMExports();`;

/** Cancels a session whose report takes until the returned function is called. */
async function cancelWithSlowReport() {
  const box = new Box();
  box.env.NODE_OPTIONS = `--require ${join(box.dir, box.write('slow.cjs', SLOW_REPORT))}`;
  const session = await box.start('--', 'sleep', 600);
  const cancelled = box.ok('cancel');
  await expect.poll(() => existsSync(join(box.dir, 'reporting'))).toBe(true);
  return async () => {
    box.write('go', '');
    expect(await cancelled).toBe('The session is cancelled.\n');
    expect(session.report().warnings.map(({ code }) => code)).not.toContain('engine_killed');
  };
}

test('cancel ends a session whose guardian, engine or both are stopped or spin, but spares a long report and another program', async () => {
  const stop = (...pids: number[]) => {
    for (const pid of pids) kill(pid, 'SIGSTOP');
  };
  const faults: ((running: Running) => unknown)[] = [
    ({ guardian }) => stop(guardian),
    ({ engine, guardian }) => stop(engine, guardian),
    ({ guardian, spin }) => spin(guardian),
    ({ engine, guardian, spin }) => Promise.all([spin(engine), spin(guardian)]),
  ];
  const finishReport = await cancelWithSlowReport();
  const cancelled = Promise.all(
    faults.map(async (fault) => {
      const running = await startJob();
      await fault(running);
      return expectCancelled(running);
    }),
  );
  const [said] = await Promise.all([cancelled, expectProgramSpared()]);
  expect(said.map((text) => text.includes('it was killed'))).toEqual([false, false, false, true]);
  // That engine has been silent for longer than the one that was killed.
  await finishReport();
});

test('a pause gives up on a frozen engine and leaves it alone, and gets through a stopped guardian', async () => {
  const { box, session, pids, engine, guardian } = await startJob();
  kill(engine, 'SIGSTOP');
  expect(await box.run('pause')).toMatchObject({ code: 1, stderr: expect.stringContaining('has not answered') });
  expect(stateOf(engine)).toBe('T');
  kill(engine, 'SIGCONT');
  expect((await session.snapshot()).state).toBe('running');
  kill(guardian, 'SIGSTOP');
  await box.ok('pause');
  allAre('T', pids);
});

test('after SIGKILL to the engine and the guardian, the next run cleans up before its workers start', async () => {
  const { box, pids, engine, guardian } = await startJob();
  for (const signal of ['SIGSTOP', 'SIGKILL'] as const) for (const pid of [engine, guardian]) kill(pid, signal);
  await expect.poll(() => [stateOf(engine), stateOf(guardian)]).toEqual([null, null]);
  allAre('runs', pids);
  await box.ok('run', '--', 'sh', '-c', `! grep -qs ') [^Z] ' /proc/${pids[0]}/stat`);
  await box.expectNothingLeft();
});

test('an engine makes its socket again, and the folders above it', async () => {
  const { box, session, pids } = await startJob();
  const { runtime_dir } = JSON.parse(session.read('session.json'));
  for (const [path, verb, state] of [
    [join(runtime_dir, 'control.sock'), 'pause', 'T'],
    [dirname(runtime_dir), 'resume', 'runs'],
  ] as const) {
    rmSync(path, { recursive: true });
    await box.ok(verb);
    allAre(state, pids);
  }
});

test('64 jobs run at once within 256 open files, and more than fit are told the limit', async () => {
  const run = async (workers: number, script: string) => {
    const box = new Box();
    const args = [BIN, 'run', '--detach', '--workers', workers, '--samples', workers, '--', 'sh', '-c', script];
    const limited = ['-c', 'ulimit -n 256; exec "$@"', '_', process.execPath, ...args.map(String)];
    const { stdout } = spawnSync('bash', limited, { cwd: box.dir, env: box.env, encoding: 'utf8' });
    return { box, session: box.session(stdout.trim()) };
  };
  const job = 'echo started; echo pid $$ >>pids; exec sleep 600';
  const fitting = await run(64, job);
  const pids = await printedPids(join(fitting.box.dir, 'pids'), 64);
  await fitting.session.control({ verb: 'pause' });
  allAre('T', pids);
  await fitting.session.control({ verb: 'cancel' });
  expect(fitting.session.report()).toMatchObject({ outcome: 'cancelled', samples: { cancelled: 64 } });
  for (let worker = 0; worker < 64; worker++) expect(fitting.session.read(`logs/w${worker}.index`)).not.toBe('');

  const crowded = await run(90, job);
  await crowded.session.until(({ last_error }) => last_error?.message.includes('raise it with ulimit -n'));
  await crowded.session.control({ verb: 'cancel' });
  expect(crowded.session.report().outcome).toBe('cancelled');
  await Promise.all([fitting.box.expectNothingLeft(), crowded.box.expectNothingLeft()]);
});

test('a guardian that crashes leaves its trace, and no process', async () => {
  const { box, session, pids, guardian } = await startJob();
  expect(readProc(guardian, 'cmdline')).toContain('guardian.js');
  execFileSync('prlimit', [`--pid=${guardian}`, '--nofile=3:3']);
  await box.run('pause');
  expect((await session.ended()).failure).toMatch(/guardian process died \(Error: EMFILE.*engine\.log/);
  expect(session.read('logs/engine.log')).toMatch(/EMFILE.*\n\s+at /);
  allAre('gone', pids);
});
