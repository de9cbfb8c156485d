// The programs that the tests call, and how to tell whether each is there. This runs before any npm package is installed.
import { spawnSync } from 'node:child_process';
import { existsSync, readFileSync, realpathSync, statSync } from 'node:fs';
import { basename, delimiter, join } from 'node:path';

const MAX_WRAPPER_BYTES = 65_536;

/** `packages` are Debian's and Ubuntu's names. Chromium is not listed, because Ubuntu has no usable package of it. */
export const TOOLS = [
  { name: 'tmux', packages: ['tmux'], isThere: () => onPath('tmux') },
  {
    name: 'a C compiler',
    packages: ['gcc', 'libc6-dev'],
    isThere: () => succeeds('cc', '-E', '-include', 'stdio.h', '-'),
  },
  { name: 'Python', packages: ['python3'], isThere: () => onPath('python3') },
  { name: 'pyzmq for /usr/bin/python3', packages: ['python3-zmq'], isThere: () => pythonHas('zmq') },
  { name: 'NumPy for /usr/bin/python3', packages: ['python3-numpy'], isThere: () => pythonHas('numpy') },
  { name: 'OpenSSL', packages: ['openssl'], isThere: () => onPath('openssl') },
  { name: 'Perl', packages: ['perl-base'], isThere: () => onPath('perl') },
  { name: 'bash', packages: ['bash'], isThere: () => onPath('bash') },
  { name: 'prlimit and setsid', packages: ['util-linux'], isThere: () => onPath('prlimit') && onPath('setsid') },
];

/** What `npm run test:cluster` needs besides. `services` are those that the packages would have the system run. */
export const CLUSTER_TOOLS = [
  { name: 'slurmctld', packages: ['slurmctld'], services: ['slurmctld'], isThere: () => hasSystemProgram('slurmctld') },
  { name: 'slurmd', packages: ['slurmd'], services: ['slurmd'], isThere: () => hasSystemProgram('slurmd') },
  { name: "Slurm's commands", packages: ['slurm-client'], isThere: () => onPath('srun') },
  {
    name: 'sshd',
    packages: ['openssh-server'],
    services: ['ssh.service', 'ssh.socket'],
    isThere: () => hasSystemProgram('sshd'),
  },
  { name: 'ssh', packages: ['openssh-client'], isThere: () => onPath('ssh') },
  { name: 'ip and ss', packages: ['iproute2'], isThere: () => hasSystemProgram('ip') },
];

/** The path of the browser for the tests: the one in `CHROMIUM`, the system's, or Playwright's. */
export async function findChromium() {
  if (process.env.CHROMIUM) return onPath(process.env.CHROMIUM) ?? process.env.CHROMIUM;
  const own = ['chromium', 'chromium-browser', 'google-chrome'].map(onPath).find((path) => path && !isSnap(path));
  if (own) return own;
  const downloaded = (await import('playwright-core')).chromium.executablePath();
  return existsSync(downloaded) ? downloaded : undefined;
}

export function onPath(program) {
  return (process.env.PATH ?? '')
    .split(delimiter)
    .map((folder) => join(folder, program))
    .find((path) => existsSync(path));
}

function hasSystemProgram(program) {
  return onPath(program) ?? ['/usr/sbin', '/sbin'].some((folder) => existsSync(join(folder, program)));
}

/** A snap has a /tmp of its own, so it cannot open the pages that the tests write. */
function isSnap(path) {
  if (basename(realpathSync(path)) === 'snap') return true;
  return statSync(path).size < MAX_WRAPPER_BYTES && readFileSync(path, 'utf8').includes('/snap/bin/chromium');
}

/** Finds the module without importing it, which would take much longer. */
function pythonHas(module) {
  return succeeds('/usr/bin/python3', '-c', `import importlib.util as u, sys; sys.exit(not u.find_spec('${module}'))`);
}

function succeeds(program, ...args) {
  return spawnSync(program, args, { stdio: 'ignore' }).status === 0;
}
