import { existsSync, mkdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { execa } from 'execa';
import { expect, test } from 'vitest';
import { onPath } from '../scripts/test-tools.js';
import { Box } from './support/box.js';

const SCRIPT = join(import.meta.dirname, '../scripts/install-test-tools.js');
const PROGRAMS = ['tmux', 'cc', 'python3', 'openssl', 'perl', 'bash', 'prlimit', 'setsid', 'chromium'];

/** A project on a machine whose PATH has only stand-ins, so that nothing is really installed. */
function machine(...lacking: string[]) {
  const box = new Box();
  const bin = join(box.dir, 'bin');
  const calls = join(box.dir, 'calls');
  const add = (name: string, script = '') => writeFileSync(join(bin, name), `#!/bin/sh\n${script}\n`, { mode: 0o755 });
  mkdirSync(bin);
  for (const name of PROGRAMS) if (!lacking.includes(name)) add(name);
  for (const name of ['env', 'cp']) symlinkSync(onPath(name), join(bin, name));
  add('sudo', 'exec "$@"');
  add('npm', 'echo "npm $*" >> calls');
  add('apt-cache', 'echo "Package: chromium"');
  add(
    'apt-get',
    'echo "apt-get $*" >> calls; case "$*" in *install*) cp bin/cc bin/tmux; cp bin/cc bin/chromium; esac',
  );
  box.write('package-lock.json', '{"packages": {"": {}}}');
  const env = { PATH: bin, PLAYWRIGHT_BROWSERS_PATH: box.dir };
  const install = () => execa(process.execPath, [SCRIPT], { cwd: box.dir, env, extendEnv: false, reject: false });
  return { box, bin, add, install, calls: () => (existsSync(calls) ? readFileSync(calls, 'utf8') : '') };
}

test('where nothing is missing, nothing is said or installed', async () => {
  const { install, calls } = machine();
  expect(await install()).toMatchObject({ exitCode: 0, stdout: '', stderr: '' });
  expect(calls()).toBe('');
});

test('missing npm packages and tools are named and installed', async () => {
  const { box, install, calls } = machine('tmux', 'chromium');
  box.write('package-lock.json', '{"packages": {"node_modules/vitest": {"version": "4.0.0"}}}');
  const { exitCode, stderr } = await install();
  expect(stderr).toMatch(/npm packages are missing.*The tests need tmux and Chromium\. Installing/s);
  expect(calls()).toMatch(/^npm ci .*\napt-get .* update\napt-get .* install .* tmux chromium\n$/);
  expect(exitCode).toBe(0);
});

test("where Chromium is only a snap, Playwright's is installed", async () => {
  const { box, add, install, calls } = machine('chromium');
  add('chromium-browser', 'exec /snap/bin/chromium "$@"');
  add('apt-cache');
  mkdirSync(join(box.dir, 'node_modules/playwright-core'), { recursive: true });
  box.write('node_modules/playwright-core/cli.js', "require('fs').copyFileSync('bin/cc', 'bin/chromium')");
  expect(await install()).toMatchObject({ exitCode: 0, stderr: expect.stringContaining("Downloading Playwright's") });
  expect(calls()).not.toContain('install');
});

test('where a tool cannot be installed, it says what to do', async () => {
  const { bin, add, install } = machine('tmux');
  add('apt-get', 'exit 100');
  expect(await install()).toMatchObject({ exitCode: 1, stderr: expect.stringContaining('run: apt-get install tmux') });
  rmSync(join(bin, 'apt-get'));
  expect(await install()).toMatchObject({ exitCode: 1, stderr: expect.stringMatching(/need tmux.*no apt-get/) });
});
