import { execFile } from 'node:child_process';
import { readFileSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { promisify } from 'node:util';
import { expect, onTestFinished, test } from 'vitest';
import { Box } from '../support/box.js';
import { commandsByHeading, follow, ROOT } from '../support/manual.js';
import { startTmux } from '../support/tmux.js';

/** A box without what `npm run` adds to the environment, through which the checkout could lend its own tools. */
function newUser() {
  const added = Object.keys(process.env).filter((name) =>
    /^npm_(package_|lifecycle_|config_(local_)?prefix)/.test(name),
  );
  const path = process.env.PATH?.split(':').filter((folder) => !folder.endsWith('node_modules/.bin'));
  const box = new Box({
    ...Object.fromEntries(added.map((name) => [name, undefined])),
    NODE_ENV: undefined,
    PATH: path?.join(':'),
    npm_config_prefer_offline: 'true',
  });
  box.env.npm_config_prefix = join(box.dir, 'global');
  return box;
}

async function run(box: Box, cwd: string, file: string, ...args: string[]) {
  return (await promisify(execFile)(file, args, { cwd, env: box.env })).stdout;
}

/** A fresh clone of HEAD: uncommitted changes are not tested here. */
async function clone(box: Box) {
  await run(box, box.dir, 'git', 'clone', '--quiet', ROOT, 'clone');
  return join(box.dir, 'clone');
}

async function expectInstallWorks(box: Box) {
  rmSync(join(box.dir, 'clone'), { recursive: true });
  const benchtop = (...args: string[]) => run(box, box.dir, join(box.dir, 'global/bin/benchtop'), ...args);
  expect(await benchtop('demo', '--no-ui', '--samples', '50')).toContain('TTFT');
  const { folder } = JSON.parse(await benchtop('status', '--json'));
  expect(JSON.parse(readFileSync(join(folder, 'result_summary.json'), 'utf8'))).toMatchObject({
    outcome: 'completed',
    simulated: true,
    samples: { issued: 50, completed: 50 },
  });
  expect(await benchtop('presets')).toMatch(/llama-cpp.*GGUF/);
  await box.expectNothingLeft();
}

test("the README's commands start the demo in a fresh clone, and install a tarball", async () => {
  const box = newUser();
  const cwd = await clone(box);
  const readme = commandsByHeading('README.md');
  const [start = '', runTests] = readme.get('benchtop') ?? [];
  expect(runTests).toMatch(/^npm test /);

  const tmux = startTmux({ argv: ['bash', '-c', start], env: box.env, cwd });
  onTestFinished(tmux.kill);
  await tmux.waitFor(/RUNNING +SIMULATED/, 200_000);
  tmux.keys('q');
  await tmux.waitFor('[exit 0]');
  tmux.kill();

  await follow(box, readme.get('Install'), ['env', '--chdir', cwd]);
  await expectInstallWorks(box);
});

test('a git URL installs and runs the demo', async () => {
  const box = newUser();
  const [install = ''] = commandsByHeading('README.md').get('Install') ?? [];
  await follow(box, [install.replace('npm pack', `npm pack git+${pathToFileURL(await clone(box))}`)]);
  await expectInstallWorks(box);
});
