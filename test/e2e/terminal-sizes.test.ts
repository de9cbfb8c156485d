import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { BIN, Box, kill, readProc, stateOf } from '../support/box.js';
import { framesIn, reachOf } from '../support/frames.js';
import { scripted } from '../support/servers.js';
import { GIVEN_BACK, HELD, modes } from '../support/terminal-modes.js';
import { startTmux } from '../support/tmux.js';

/** `attach`, typed into a shell with job control. */
async function attachFromShell(box: Box, columns: number, rows: number) {
  const env = { ...box.env, PS1: 'shell> ', HISTFILE: '/dev/null', NODE: process.execPath, BIN, CI: 'true' };
  const tmux = startTmux({ argv: ['bash', '--norc', '--noprofile'], env, cwd: box.dir, columns, rows });
  onTestFinished(tmux.kill);
  const path = join(box.dir, 'written');
  tmux.record(path);
  await tmux.waitFor('shell>');
  tmux.keys('"$NODE" "$BIN" attach', 'Enter');
  await tmux.waitFor('RUNNING');
  const pid = box.processes().find((each) => readProc(each, 'cmdline').endsWith('\0attach\0'));
  return { tmux, pid, written: () => (existsSync(path) ? readFileSync(path, 'utf8') : '') };
}

test.each([
  [40, 20],
  [80, 24],
  [200, 50],
])('at %i×%i: paste, suspend, resize, a stopped client and a hang-up', async (columns, rows) => {
  const box = new Box();
  const session = await box.start('--name', '日本語 👩‍👩‍👧', '--workers', 2, ...scripted('--gate', 'open'));
  const { tmux, pid, written } = await attachFromShell(box, columns, rows);
  const fromClear = () => framesIn(written()).filter((frame) => frame.includes('\x1b[2J'));
  const expectRedraw = async (act: () => void, width = columns, height = rows) => {
    const before = fromClear().length;
    act();
    await expect
      .poll(() => fromClear().slice(before).map(reachOf))
      .toContainEqual({ columns: width, rows: height - 1 });
    expect(modes(tmux)).toBe(HELD);
  };

  tmux.paste('Xy');
  await tmux.waitFor('Pasted');
  tmux.keys('P');
  await tmux.waitFor('PAUSED');
  expect(fromClear()).toHaveLength(1);
  await expectRedraw(() => tmux.keys('C-l'));

  tmux.keys('C-z');
  await tmux.waitFor(/Stopped[\s\S]*shell>$/);
  expect([modes(tmux), stateOf(pid)]).toEqual([GIVEN_BACK, 'T']);
  tmux.keys('bg; echo "still $((1 + 1))"', 'Enter');
  await tmux.waitFor('still 2');
  await expect.poll(() => stateOf(pid)).toBe('S');
  expect(modes(tmux)).toBe(GIVEN_BACK);
  await expectRedraw(() => tmux.keys('fg', 'Enter'));
  tmux.paste('echo R X y\nq', { bracketed: false });
  await tmux.waitFor('Pasted');

  // The second client steers while the first is frozen, and the first is resized unawares.
  const second = box.terminal(['attach'], { columns, rows });
  await second.waitFor('PAUSED');
  kill(pid, 'SIGSTOP');
  await tmux.waitFor('shell>');
  second.keys('R');
  await second.waitFor('RUNNING');
  for (const reach of framesIn(written()).map(reachOf)) {
    expect(reach.columns).toBeLessThanOrEqual(columns);
    expect(reach.rows).toBeLessThan(rows);
  }
  tmux.resize(columns - 7, rows - 5);
  await expectRedraw(() => tmux.keys('fg', 'Enter'), columns - 7, rows - 5);
  await tmux.waitFor('RUNNING');
  await expectRedraw(() => tmux.resize(columns, rows));

  tmux.kill();
  await expect.poll(() => stateOf(pid)).toBeNull();
  box.write('open', '');
  await second.waitFor('[exit 0]');
  expect(modes(second)).toBe(GIVEN_BACK);
  expect(second.screen({ scrollback: true })).toContain('100 of 100 completed');
  expect(second.screen({ scrollback: true })).not.toContain('? help');
  expect(session.report().samples).toMatchObject({ completed: 100, cancelled: 0 });
  await box.expectNothingLeft();
});

test('in the C locale: pick a session, show one pane, hear a death, and browse after the end', async () => {
  const box = new Box({ LC_ALL: 'C' });
  const older = await box.start('--name', 'older', '--restarts', 1, ...scripted('--gate', 'open'));
  const newer = await box.start('--name', 'newer', '--', 'sleep', 600);
  const tmux = box.terminal(['attach', '--pane', 'workers']);
  await tmux.waitFor(/> 1 +newer.*\n {2}2 +older/);
  const path = join(box.dir, 'written');
  tmux.record(path);
  const bells = () => (existsSync(path) ? readFileSync(path, 'utf8').split('\x07').length - 1 : 0);
  tmux.keys('Down', 'Enter');
  expect(await tmux.waitFor(/older.*RUNNING[\s\S]*w0/)).not.toContain('Queue');
  kill((await older.snapshot()).workers[0]?.pid, 'SIGKILL');
  await expect.poll(bells).toBe(1);
  await Promise.all([older, newer].map((session) => session.control({ verb: 'cancel' })));
  await tmux.waitFor('[exit 130]');
  await expect.poll(() => readFileSync(path, 'latin1')).toContain('[exit 130]');
  expect(bells()).toBe(2);
  expect(readFileSync(path, 'latin1')).not.toMatch(/[\x80-\xff]/);

  const browsing = box.terminal(['attach', 'older']);
  await browsing.waitFor(/CANCELLED[\s\S]*w0/);
  expect(modes(browsing)).toBe(HELD);
  browsing.resize(200, 50);
  await browsing.waitFor('Charts');
  browsing.keys('q');
  await browsing.waitFor('[exit 130]');
  expect(browsing.screen({ scrollback: true })).not.toMatch(/Queue|Charts|\? help/);
  expect(browsing.screen({ scrollback: true })).toMatch(/0 of \d+ completed/);
  await box.expectNothingLeft();
});
