import { userInfo } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { BIN, Box, kill, stateOf } from '../support/box.js';
import { IS_ROOT, NOBODY_UID, startChild } from '../support/children.js';
import { NvmlStandIn } from '../support/nvml.js';
import { GIVEN_BACK, HELD, modes } from '../support/terminal-modes.js';
import { startTmux, type Tmux } from '../support/tmux.js';

function gpuBox() {
  const nvml = new NvmlStandIn();
  onTestFinished(() => nvml.remove());
  return { nvml, box: new Box(nvml.env) };
}

/** A tmux of the test's own, seen from inside another, whose screen then has its status line. */
function statusBar(box: Box) {
  const right = `#('${process.execPath}' '${BIN}' status --tmux)`;
  const settings = ['status-interval 1', 'status-right-length 80', `status-right "${right}"`, 'destroy-unattached on'];
  box.write('tmux.conf', settings.map((setting) => `set -g ${setting}\n`).join(''));
  const argv = ['env', '-u', 'TMUX', 'tmux', '-S', join(box.dir, 'tmux.sock'), '-f', 'tmux.conf', 'new', 'cat'];
  const outer = startTmux({ argv, env: box.env, cwd: box.dir, columns: 120 });
  onTestFinished(() => outer.kill());
  return outer;
}

/** Presses a key and waits for its question, which may wrap. */
function ask(top: Tmux, key: string, question: string) {
  top.keys(key);
  return top.waitFor(new RegExp(`${question.replace(/[()]/g, '\\$&').replaceAll(' ', '\\s')}[^]*y yes`));
}

function answer(top: Tmux, key: 'y' | 'n') {
  top.keys(key);
  return top.waitFor('? help');
}

test('top and the status line follow a session, through a frozen engine to its end', async () => {
  const { nvml, box } = gpuBox();
  const top = box.terminal(['top'], { columns: 120 });
  const session = await box.start('--name', 'a#S#[b]', '--gpus', 0, '--', 'sleep', 600);
  const { workers, engine_pid } = await session.until(({ workers }) => workers[0]?.pid);
  const pid = workers[0]?.pid ?? 0;
  nvml.script({ gpus: [{ util: 40, usedMb: 2048, pids: [pid, process.pid] }] });
  const screen = await top.waitFor(new RegExp(`${pid} +${userInfo().username} .*${session.id} w0 +sleep`));
  expect(screen).toMatch(new RegExp(`${process.pid} .*yours`));
  expect(screen).toContain('RUNNING');
  await session.until(({ gpus }) => gpus[0]?.util_percent === 40);

  const bar = statusBar(box);
  await bar.waitFor(/a#S#\[b\] 0% GPU 40% peak 2.00 GiB/);
  bar.kill();
  const [seen, status] = (await Promise.all([box.ok('top', '--json'), box.ok('status', '--json')])).map((text) =>
    JSON.parse(text),
  );
  expect(Object.keys(seen.gpus[0]).sort()).toEqual(Object.keys(status.gpus[0]).sort());
  expect(seen.gpus[0].processes).toEqual(status.gpus[0].processes);
  expect(seen.sessions).toMatchObject([{ session: session.id, answering: true }]);
  expect(await box.ok('status')).toMatch(
    /w0 .*%[\s\S]*Processes outside this session are on the GPUs: \S+ on 0\n\nHost: CPU/,
  );

  kill(engine_pid, 'SIGSTOP');
  const [line, once] = await Promise.all([box.ok('status', '--tmux'), box.ok('top'), top.waitFor('NO ANSWER')]);
  expect(line).toBe('a##S##[b] NO ANSWER\n');
  expect(once).toMatch(new RegExp(`NO ANSWER[^]*40%[^]* ${pid} .*${session.id}`));
  expect(once).not.toContain('\x1b');
  kill(engine_pid, 'SIGCONT');
  await top.waitFor('RUNNING');

  await session.control({ verb: 'cancel' });
  await top.waitFor('no live session');
  expect(await box.run('status', '--tmux')).toEqual({ code: 0, stdout: '', stderr: '' });
  top.keys('q');
  await top.waitFor('[exit 0]');
  expect(modes(top)).toBe(GIVEN_BACK);
  await box.expectNothingLeft();
});

test('top pauses, resumes, interrupts and kills the selected process, each only after a yes', async () => {
  const { nvml, box } = gpuBox();
  const [first, second] = [startChild(['sleep', '601']), startChild(['sleep', '602'])];
  nvml.script({ gpus: [{ processes: [{ pid: first.pid, memoryMb: 900 }, { pid: second.pid }] }] });
  const top = box.terminal(['top']);
  const states = () => [first, second].map(({ pid }) => stateOf(pid));
  const confirm = async (key: string, question: string) => {
    const before = states();
    await ask(top, key, question);
    await answer(top, 'n');
    await ask(top, key, question);
    expect(states()).toEqual(before);
    await answer(top, 'y');
  };
  await top.waitFor(new RegExp(`> +0 +${first.pid} .*yours +sleep 601`));

  await confirm('p', `Pause process ${first.pid} (sleep 601)`);
  await top.waitFor(new RegExp(`${first.pid} .*paused +yours`));
  expect(states()).toEqual(['T', 'S']);
  await confirm('r', `Resume process ${first.pid}`);
  await expect.poll(states).toEqual(['S', 'S']);

  top.keys('j');
  await confirm('x', `Kill process ${second.pid} (sleep 602)`);
  expect(await second.exited).toEqual([null, 'SIGKILL']);
  expect(states()).toEqual(['S', null]);

  await top.waitFor(`Process ${second.pid} has ended.`);
  nvml.script({ gpus: [{ pids: [first.pid] }] });
  // The cursor does not pass to another process by itself.
  expect(await top.waitFor('Processes: 1')).not.toMatch(/^>/m);
  top.keys('j');
  await confirm('p', `Pause process ${first.pid}`);
  await top.waitFor(new RegExp(`${first.pid} .*paused +yours`));
  expect(states()).toEqual(['T', null]);
  await confirm('i', `Resume and interrupt process ${first.pid}`);
  expect(await first.exited).toEqual([null, 'SIGINT']);
});

test.runIf(IS_ROOT)("top refuses to signal another user's process, even as root", async () => {
  const { nvml, box } = gpuBox();
  const { pid } = startChild(['sleep', '600'], NOBODY_UID);
  nvml.script({ gpus: [{ pids: [pid] }] });
  const top = box.terminal(['top']);
  await top.waitFor(new RegExp(`> +0 +${pid} +nobody .*someone else's`));
  top.keys('x', 'y');
  await top.waitFor(`Process ${pid} belongs to nobody.`);
  top.keys('p', 'y', 'q');
  await top.waitFor('[exit 0]');
  expect(stateOf(pid)).toBe('S');
});

test.each([
  [40, 20],
  [200, 50],
])('at %i×%i, top pauses a worker through its session, attaches to it and comes back', async (columns, rows) => {
  const { nvml, box } = gpuBox();
  const top = box.terminal(['top'], { columns, rows });
  const session = await box.start('--name', 'job', '--gpus', 0, '--', 'sleep', 600);
  const pid = (await session.until(({ workers }) => workers[0]?.pid)).workers[0]?.pid ?? 0;
  nvml.script({ gpus: [{ pids: [pid] }] });
  await top.waitFor(`${session.id} w0`);

  top.keys('G');
  await ask(top, 'p', `Pause worker w0 of ${session.id}`);
  await answer(top, 'y');
  await session.until(({ workers }) => workers[0]?.state === 'paused');
  await expect.poll(() => stateOf(pid)).toBe('T');

  top.keys('g', 'Enter');
  await top.waitFor(/w0 +paused.*q detach/s);
  top.keys('q');
  await top.waitFor(new RegExp(`> ${session.id}[^]*Processes[^]*q quit`));
  expect(modes(top)).toBe(HELD);
  top.keys('q');
  expect(await top.waitFor('[exit')).toBe('[exit 0]');
  expect(modes(top)).toBe(GIVEN_BACK);
  expect((await session.snapshot()).workers[0]).toMatchObject({ pid, state: 'paused' });
});

test('a hung driver shows as stale, and top still resizes and leaves', async () => {
  const { nvml, box } = gpuBox();
  nvml.script({ gpus: [{ util: 77 }] });
  const top = box.terminal(['top']);
  await top.waitFor(/CPU +\d+% +RAM +\d[\s\S]*77%/);
  nvml.script({ gpus: [{ util: 77 }], fault: 'hang' });
  top.resize(40, 12);
  // Only the peak, which follows ▲, is still known.
  expect(await top.waitFor(/GPUs.*stale/)).not.toMatch(/(?<!▲ *)77%/);
  top.keys('C-c');
  await top.waitFor('[exit 0]');
  await box.expectNothingLeft();
});
