import { expect, onTestFinished, test } from 'vitest';
import { BIN, Box, kill, stateOf } from '../support/box.js';
import { scripted } from '../support/servers.js';
import { GIVEN_BACK, modes } from '../support/terminal-modes.js';
import { startTmux } from '../support/tmux.js';

test('steer by key, lose the terminal, attach from another and see the end', async () => {
  const box = new Box();
  const first = box.terminal([
    'run',
    '--workers',
    2,
    '--samples',
    20,
    '--concurrency',
    4,
    ...scripted('--gate', 'open', '--load-gate', 'loaded'),
  ]);
  expect(await first.waitFor('listening')).toContain('STARTING');
  box.write('loaded', '');
  await first.waitFor('4 in flight');
  const session = await box.latest();
  const pid = (await session.snapshot()).workers[1]?.pid;

  first.keys('j', 'p');
  await expect.poll(() => stateOf(pid)).toBe('T');
  await first.waitFor(/w1 +paused/);
  first.keys('r');
  await first.waitFor(/w1 +busy/);
  first.keys('x', 'y');
  await first.waitFor(/w1 +down/);
  expect(stateOf(pid)).toBeNull();
  first.kill();

  const second = box.terminal(['attach']);
  await second.waitFor(/w1 +down/);
  second.keys('q');
  expect(await second.waitFor('[exit 4]')).toContain(`benchtop attach ${session.id}`);
  expect(modes(second)).toBe(GIVEN_BACK);
  expect(second.screen({ scrollback: true })).not.toContain('? help');

  const third = box.terminal(['attach']);
  await third.waitFor('RUNNING');
  box.write('open', '');
  await third.waitFor('[exit 0]');
  expect(third.screen({ scrollback: true })).toContain('18 of 20 completed, 0 failed, 2 cancelled');
  await box.expectNothingLeft();
});

test("x with the cursor on another worker's job kills that job alone", async () => {
  const box = new Box();
  const session = await box.start('--workers', 2, '--samples', 2, '--', 'sleep', 600);
  const { workers, oldest } = await session.until(({ workers }) => workers.filter(({ pid }) => pid).length === 2);
  const job = oldest.find(({ worker }) => worker === 'w1')?.id;
  const terminal = box.terminal(['attach']);
  await terminal.waitFor(new RegExp(`${job} +running[^]*> w0`));
  terminal.keys('1', 'j', 'j');
  const screen = await terminal.waitFor(new RegExp(`> +${job} +running`));
  expect(screen.match(/^>/gm)).toHaveLength(1);
  terminal.keys('x');
  await terminal.waitFor(`Kill job ${job}, running on w1?`);
  terminal.keys('y');
  const after = await session.until(({ samples }) => samples.cancelled === 1);
  expect(after.workers.map(({ state }) => state)).toEqual(['busy', 'idle']);
  expect(workers.map(({ pid }) => stateOf(pid))).toEqual(['S', null]);
});

test('q ends the demo and leaves nothing', async () => {
  const box = new Box();
  const terminal = box.terminal(['demo']);
  expect(await terminal.waitFor('RUNNING')).toContain('SIMULATED');
  terminal.keys('q');
  await terminal.waitFor('[exit 0]');
  expect(modes(terminal)).toBe(GIVEN_BACK);
  expect(terminal.screen({ scrollback: true })).toMatch(/\d+ completed/);
  expect(terminal.screen({ scrollback: true })).not.toContain('? help');
  expect((await box.latest()).report().outcome).toBe('cancelled');
  await box.expectNothingLeft();
});

test('a watcher that is frozen holds nothing up', async () => {
  const box = new Box();
  const session = await box.start('--samples', 300, ...scripted('--gate', 'open'));
  const watcher = box.run('attach');
  await new Promise((resolve) => watcher.child.stderr?.once('data', resolve));
  kill(watcher.child.pid, 'SIGSTOP');
  box.write('open', '');
  expect((await session.ended()).samples.completed).toBe(300);
  kill(watcher.child.pid, 'SIGCONT');
  expect(await watcher).toMatchObject({ code: 0, stdout: expect.stringContaining('300 of 300') });
});

test('with a piped dataset the keys still work, and the command returns by itself', async () => {
  const box = new Box();
  const line = 'seq 2 | "$0" "$1" run --dataset - -- python3 -c "import time; time.sleep(600 * {})"';
  const terminal = startTmux({ argv: ['sh', '-c', line, process.execPath, BIN], env: box.env, cwd: box.dir });
  onTestFinished(() => terminal.kill());
  await terminal.waitFor('RUNNING');
  terminal.keys('X', 'y');
  await terminal.waitFor('[exit 130]');
  const { warnings, not_started } = (await box.latest()).report();
  expect([warnings.map(({ code }) => code), not_started]).toEqual([['value_in_script'], 1]);
});
