import { execFileSync } from 'node:child_process';
import { appendFileSync, mkdirSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { build } from 'esbuild';
import { afterAll, beforeAll, expect, onTestFinished, test } from 'vitest';
import { fastInk } from '../../scripts/fast-ink-plugin.js';
import { framesIn } from '../support/frames.js';
import { GIVEN_BACK, HELD, modes } from '../support/terminal-modes.js';
import { startTmux, type Tmux } from '../support/tmux.js';

const root = mkdtempSync(join(tmpdir(), 'benchtop-dashboard-'));
afterAll(() => rmSync(root, { recursive: true, force: true }));

beforeAll(async () => {
  await build({
    entryPoints: ['test/ui/scripted-dashboard.ts', 'test/ui/restless-screen.ts'],
    outdir: root,
    outExtension: { '.js': '.mjs' },
    bundle: true,
    splitting: true,
    format: 'esm',
    platform: 'node',
    plugins: [fastInk],
    external: ['react-devtools-core'],
    define: { 'process.env.NODE_ENV': '"production"' },
    banner: { js: "const require = process.getBuiltinModule('node:module').createRequire(import.meta.url);" },
  });
});

async function open(mode = 'run', env = {}): Promise<{ tmux: Tmux; folder: string; record(): string }> {
  const folder = mkdtempSync(join(root, 'session-'));
  writeFileSync(join(folder, 'record'), '');
  const argv = [process.execPath, join(root, 'scripted-dashboard.mjs'), folder, mode];
  const tmux = startTmux({ argv, env: { CI: 'true', NO_COLOR: undefined, ...env } });
  onTestFinished(tmux.kill);
  await tmux.waitFor('w0 has printed nothing yet');
  return { tmux, folder, record: () => readFileSync(join(folder, 'record'), 'utf8') };
}

test('steers by key, ignores a paste, and gives the terminal back on q', async () => {
  const { tmux, record } = await open();
  expect(modes(tmux)).toBe(HELD);
  expect(tmux.screen({ styled: true })).toContain('\x1b[32m');
  tmux.paste('Xyq');
  tmux.keys('jp');
  await tmux.waitFor('Did pause w1.');
  tmux.keys('C-c', 'C-c');
  await tmux.waitFor('d detach  s stop  c cancel');
  tmux.keys('Escape');
  await tmux.waitFor('? help');
  tmux.keys('S', 'y');
  await tmux.waitFor('stopping the session…');
  tmux.keys('q');
  expect(await tmux.waitFor('[exit')).toBe('Departure: detached.\n[exit 0]');
  expect(modes(tmux)).toBe(GIVEN_BACK);
  expect(record()).toBe('pause w1\nstop\ndetached\nexit 0\n');
});

test('tails a hostile log unharmed, without colour, through resizes', async () => {
  const { tmux, folder } = await open('run', { NO_COLOR: '1' });
  const title = tmux.variable('pane_title');
  // The edge of the pane falls within a wide character in one line, and between two in the other.
  const wide = ['a', 'ab'].map((start) => start + '日本語'.repeat(80)).join('\n');
  mkdirSync(join(folder, 'logs'));
  appendFileSync(join(folder, 'logs/w0.log'), `\x1b]2;owned\x07\x1b[2J\x1b[H\x1b[31m${wide}\nload 1%\rload 99%`);
  expect(await tmux.waitFor('load 99%')).toMatch(/^qwen-8b.*a[日本語]{30,39}…\n ab[日本語]{30,39}…\n.*load 99%\n/s);
  tmux.keys('4', '/');
  tmux.paste('ad 9\nXy');
  await tmux.waitFor(/search.*ad 9(?!.*Xy)/);
  tmux.keys('C-c');
  expect(tmux.variable('pane_title')).toBe(title);
  expect(tmux.screen({ styled: true })).not.toMatch(/\[(1|2|3[0-8])m/);
  for (const [columns, rows] of [
    [40, 20],
    [200, 50],
  ] as const) {
    tmux.resize(columns, rows);
    const screen = await tmux.waitFor(new RegExp(`^qwen-8b.{${columns - 12}}\\d\\d:\\d\\d\\n[^]*\\? help$`));
    expect(screen.split('\n')).toHaveLength(rows - 1);
  }
});

test('SIGTERM detaches and restores the terminal', async () => {
  const { tmux, folder } = await open();
  process.kill(Number(readFileSync(join(folder, 'pid'), 'utf8')), 'SIGTERM');
  expect(await tmux.waitFor('[exit')).toBe('Departure: lost.\n[exit 0]');
  expect(modes(tmux)).toBe(GIVEN_BACK);
});

test.each([
  ['a component', ['5']],
  ['a key handler', ['4', 'k']],
])('an exception in %s gives the terminal back, with its message', async (where, keys) => {
  const { tmux } = await open('broken');
  tmux.keys(...keys);
  await tmux.waitFor('[exit 1]');
  expect(tmux.screen({ scrollback: true })).toContain(`Error: a bug in ${where}\n`);
  expect(tmux.screen({ scrollback: true })).not.toContain('qwen-8b');
  expect(modes(tmux)).toBe(GIVEN_BACK);
});

test.each([
  ['run', 'lost\nexit 0\n'],
  ['demo', 'cancel\nended\nexit 0\n'],
])('a hang-up in a %s lets the program finish', async (mode, expected) => {
  const { tmux, record } = await open(mode);
  tmux.kill();
  await expect.poll(record).toBe(expected);
});

async function restless() {
  const folder = mkdtempSync(join(root, 'restless-'));
  const argv = [process.execPath, join(root, 'restless-screen.mjs'), join(folder, 'record')];
  for (const name of ['record', 'written']) writeFileSync(join(folder, name), '');
  const tmux = startTmux({ argv, env: { NO_COLOR: undefined } });
  onTestFinished(tmux.kill);
  tmux.record(join(folder, 'written'));
  await tmux.waitFor('frame');
  return { tmux, read: (name: string) => readFileSync(join(folder, name), 'utf8') };
}

test('Ctrl-Z with no shell to return to does no harm, and a crash gives the terminal back with its error', async () => {
  const { tmux, read } = await restless();
  tmux.keys('C-z');
  await expect.poll(() => read('written').split('\x1b[?1049l')[1]).toContain('frame');
  expect(modes(tmux)).toBe(HELD);
  const isRaw = () => execFileSync('stty', ['-F', tmux.variable('pane_tty'), '-a']).includes('-icanon');
  expect(isRaw()).toBe(true);
  tmux.keys('x');
  await tmux.waitFor('[exit 1]');
  expect(tmux.screen({ scrollback: true })).toContain('Error: a bug');
  expect([modes(tmux), isRaw()]).toEqual([GIVEN_BACK, false]);
});

test('a terminal that stops reading holds nothing up, and gets no backlog', async () => {
  const { tmux, read } = await restless();
  const server = Number(tmux.variable('pid'));
  // tmux undoes a SIGSTOP of its panes, but cannot undo its own.
  process.kill(server, 'SIGSTOP');
  try {
    await expect.poll(() => read('record')).toContain('stalled');
  } finally {
    process.kill(server, 'SIGCONT');
  }
  const last = Number(/\d+/.exec(read('record')));
  const later = () =>
    framesIn(read('written'))
      .map((frame) => Number(/frame (\d+)/.exec(frame)?.[1]))
      .find((count) => count > last);
  await expect.poll(later).toBeDefined();
  expect(later()).toBeGreaterThan(last + 200);
});
