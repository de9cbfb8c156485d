import { execFile } from 'node:child_process';
import { existsSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { promisify } from 'node:util';
import { build } from 'esbuild';
import { expect, onTestFinished, test, vi } from 'vitest';
import { CancellationManager, type RunOptions } from '../../../src/engine/library/cancellation-manager.js';
import { ProcessError } from '../../../src/engine/library/process-error.js';
import { packageFile } from '../../../src/engine/util/package-files.js';
import { fixture, kill } from '../../support/box.js';
import { allAre, IDLE, printedPids, processesIn, statesOf, workFolder } from '../processes/bench.js';

/** Two processes, one of them an orphan in a session of its own, which write their PIDs to `pids`. */
const PAIR = 'echo started; exec >>pids; (setsid sh -c "$IDLE" &); exec sh -c "$IDLE"';

class Program {
  readonly dir = workFolder();
  readonly manager = new CancellationManager();

  constructor() {
    onTestFinished(() => this.manager.close());
  }

  /** The output, or else the error. */
  sh(script: string, options: RunOptions = {}): Promise<unknown> {
    return this.manager
      .run(['sh', '-c', script], { cwd: this.dir, env: { IDLE }, ...options })
      .catch((error: unknown) => error);
  }

  pids(count: number): Promise<number[]> {
    return printedPids(join(this.dir, 'pids'), count);
  }
}

test('a run gives its output, or an error that says how it failed', async () => {
  const program = new Program();
  expect(await program.sh('echo out; echo err >&2')).toEqual({ stdout: 'out\n', stderr: 'err\n' });
  const failure = await program.sh('echo out; echo why >&2; exit 3');
  expect(failure).toBeInstanceOf(ProcessError);
  expect(failure).toMatchObject({ kind: 'exit', exitCode: 3, signal: null, stdout: 'out\n', stderr: 'why\n' });
  expect(await program.sh('kill -9 $$')).toMatchObject({ kind: 'signal', exitCode: null, signal: 'SIGKILL' });
  expect(await program.sh('sleep 60', { timeoutMs: 20 })).toMatchObject({ kind: 'timeout', signal: 'SIGTERM' });
  expect(await program.sh('sleep 0.05', { timeoutMs: 2 ** 40 })).toEqual({ stdout: '', stderr: '' });
  expect(await program.sh('true', { cwd: '/no/such/folder' })).toMatchObject({ kind: 'not-started' });
  await expect(program.manager.run(['/no/such/command'])).rejects.toMatchObject({
    kind: 'not-started',
    message: '/no/such/command could not be started: it does not exist.',
  });
});

test('the last 16 MiB of a stream are kept', async () => {
  const { stdout } = await new Program().manager.run(['seq', '2500000']);
  const [notice = ''] = stdout.split('\n', 1);
  expect(notice).toBe('[benchtop] the first 2111680 bytes are left out');
  expect(stdout.length - notice.length - 1).toBe(16 * 1024 * 1024);
});

test('a child gets the environment as it is at the time of the call', async () => {
  const program = new Program();
  onTestFinished(() => void vi.unstubAllEnvs());
  const show = 'echo "$OLD,$NEW,$OWN"';
  vi.stubEnv('OLD', 'old');
  expect(await program.sh(show)).toMatchObject({ stdout: 'old,,\n' });
  vi.stubEnv('OLD', undefined).stubEnv('NEW', 'new');
  expect(await program.sh(show, { env: { OWN: 'own' } })).toMatchObject({ stdout: ',new,own\n' });
  expect(await program.sh(show, { env: { NEW: undefined } })).toMatchObject({ stdout: ',,\n' });
});

test('an abort signal cancels its run alone', async () => {
  const program = new Program();
  void program.sh(PAIR);
  const others = await program.pids(2);
  const abort = new AbortController();
  const run = program.sh(PAIR, { signal: abort.signal });
  const pids = (await program.pids(4)).slice(2);
  abort.abort();
  expect(await run).toMatchObject({ kind: 'cancelled', stdout: 'started\n' });
  allAre('gone', pids);
  allAre('runs', others);
  expect(await program.sh('touch ran', { signal: abort.signal })).toMatchObject({ kind: 'cancelled', signal: null });
});

test('a pause holds the running and the new, and does not use up their timeouts', async () => {
  const program = new Program();
  await program.sh('true');
  const early = program.sh('exec sleep 60', { timeoutMs: 300 });
  await program.manager.pause();
  const late = program.sh('exec sleep 60', { timeoutMs: 300 });
  await expect.poll(() => statesOf(processesIn(program.dir))).toBe('T T');
  await sleep(500);
  expect(statesOf(processesIn(program.dir))).toBe('T T');
  await program.manager.resume();
  expect(await Promise.all([early, late])).toMatchObject([{ kind: 'timeout' }, { kind: 'timeout' }]);
});

test('pause, resume and killAll have happened when they resolve, and nothing starts until enable', async () => {
  const program = new Program();
  const { manager } = program;
  const runs = [program.sh(PAIR), program.sh(PAIR)];
  const pids = await program.pids(4);
  await manager.pause();
  allAre('T', pids);
  await manager.resume();
  allAre('runs', pids);
  await manager.pause();
  await manager.killAll();
  allAre('gone', pids);
  expect(await Promise.all(runs)).toMatchObject([{ kind: 'cancelled' }, { kind: 'cancelled' }]);
  await manager.resume();
  expect(await program.sh('touch ran')).toMatchObject({ kind: 'cancelled' });
  expect(existsSync(join(program.dir, 'ran'))).toBe(false);
  manager.enable();
  expect(await program.sh('echo again')).toMatchObject({ stdout: 'again\n' });
});

test('a killed guardian fails its runs and is replaced, and close is for good', async () => {
  const program = new Program();
  const lost = program.sh(PAIR);
  const first = await program.pids(2);
  const guardian = async (): Promise<number> => Number((await program.manager.run(['sh', '-c', 'echo $PPID'])).stdout);
  kill(await guardian(), 'SIGKILL');
  expect(await lost).toMatchObject({ kind: 'signal', message: expect.stringContaining('guardian process died') });
  allAre('gone', first);
  const run = program.sh(PAIR);
  const pids = [...(await program.pids(4)), await guardian()];
  await program.manager.close();
  allAre('gone', pids);
  expect(await run).toMatchObject({ kind: 'cancelled' });
  program.manager.enable();
  expect(await program.sh('true')).toMatchObject({ kind: 'cancelled' });
});

test('a program that forgets to close exits by itself and leaves nothing', async () => {
  const cwd = workFolder();
  // It must lie inside the package to find the guardian and the native library.
  const outfile = packageFile('dist', `forgetful-${process.pid}.mjs`);
  onTestFinished(() => rmSync(outfile, { force: true }));
  await build({
    entryPoints: [fixture('forgetful-program.ts')],
    outfile,
    bundle: true,
    packages: 'external',
    format: 'esm',
    platform: 'node',
  });
  expect(await promisify(execFile)(process.execPath, [outfile], { cwd })).toEqual({ stdout: 'done\n', stderr: '' });
  await expect.poll(() => processesIn(cwd)).toEqual([]);
});
