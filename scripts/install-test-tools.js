// `npm test` runs this first. It installs the npm packages and the tools that are missing, and is silent if none is.
// With the argument `cluster`, it installs the tools of `npm run test:cluster`.
import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { CLUSTER_TOOLS, findChromium, onPath, TOOLS } from './test-tools.js';

/** Runs a command under Debian's policy that no package may start a service, unless the machine has its own policy. */
const WITHOUT_SERVICES = `policy=/usr/sbin/policy-rc.d
if [ ! -e $policy ]; then
  trap 'rm -f $policy' EXIT; trap 'exit 1' HUP INT TERM
  printf '#!/bin/sh\\nexit 101\\n' > $policy; chmod 755 $policy
fi
"$@"`;

if (!hasNpmPackages()) {
  console.error('The npm packages are missing or out of date. Installing them with: npm ci');
  run(['npm', 'ci', '--include=dev'], 'Fix the error above, then run npm test again.');
}

const missing = await missingTools();
if (missing.length > 0) {
  install(missing);
  const left = await missingTools();
  if (left.length > 0) fail(`The tests still cannot find ${namesOf(left)}.\nCheck PATH, then run npm test again.`);
}

/** Whether each package of the lock file is installed at its version. Optional ones may be for other platforms. */
function hasNpmPackages() {
  const readJson = (path) => (existsSync(path) ? JSON.parse(readFileSync(path, 'utf8')) : {});
  return Object.entries(readJson('package-lock.json').packages).every(
    ([folder, { version, optional }]) =>
      folder === '' || optional || readJson(join(folder, 'package.json')).version === version,
  );
}

async function missingTools() {
  if (process.argv[2] === 'cluster') return [...TOOLS, ...CLUSTER_TOOLS].filter(({ isThere }) => !isThere());
  const browser = (await findChromium()) ? [] : [{ name: 'Chromium', packages: ['chromium'] }];
  return [...TOOLS.filter(({ isThere }) => !isThere()), ...browser];
}

function install(tools) {
  const need = `The tests need ${namesOf(tools)}.`;
  const wanted = tools.flatMap(({ packages }) => packages);
  if (!onPath('apt-get'))
    fail(`${need} This machine has no apt-get.\nInstall them with its package manager, then run npm test again.`);
  const advice = `As root, run: apt-get install ${wanted.join(' ')}\nThen run npm test again.`;
  const sudo = process.getuid() === 0 ? [] : ['sudo'];
  if (sudo.length > 0 && !onPath('sudo')) fail(`${need} Installing them takes root, and there is no sudo.\n${advice}`);

  console.error(`${need} Installing them with ${[...sudo, 'apt-get'].join(' ')}.`);
  const services = tools.flatMap((tool) => tool.services ?? []);
  const asRoot = services.length > 0 ? [...sudo, 'sh', '-c', WITHOUT_SERVICES, 'sh'] : sudo;
  const apt = [...asRoot, 'env', 'DEBIAN_FRONTEND=noninteractive', 'apt-get', '-q', '-o', 'DPkg::Lock::Timeout=120'];
  // One unreachable third-party source fails the update, though the packages can still be installed.
  spawnSync(apt[0], [...apt.slice(1), 'update'], { stdio: 'inherit' });
  const packages = wanted.filter((name) => name !== 'chromium' || aptHasChromium());
  if (packages.length > 0) run([...apt, 'install', '-y', '--no-install-recommends', ...packages], advice);
  // They must not start at the next boot either.
  for (const service of onPath('systemctl') ? services : []) {
    const [program, ...args] = [...sudo, 'systemctl', 'disable', service];
    spawnSync(program, args, { stdio: 'inherit' });
  }
  if (packages.length === wanted.length) return;

  console.error("apt-get has no Chromium other than a snap. Downloading Playwright's, and installing its libraries.");
  run(
    [process.execPath, 'node_modules/playwright-core/cli.js', 'install', '--with-deps', '--no-shell', 'chromium'],
    'Install Chromium or Chrome, set CHROMIUM to its path, then run npm test again.',
  );
}

function aptHasChromium() {
  const { stdout } = spawnSync('apt-cache', ['show', 'chromium'], { encoding: 'utf8' });
  return /^Package: chromium$/m.test(stdout ?? '');
}

function run([program, ...args], advice) {
  if (spawnSync(program, args, { stdio: 'inherit' }).status !== 0)
    fail(`This command failed: ${[program, ...args].join(' ')}\n${advice}`);
}

function namesOf(tools) {
  return new Intl.ListFormat('en-GB').format(tools.map(({ name }) => name));
}

function fail(message) {
  console.error(message);
  process.exit(1);
}
