import { constants } from 'node:os';
import { getSystemErrorName } from 'node:util';
import { fileCause } from '../util/errors.js';
import { isMissing, posixSpawn } from './libc.js';
import type { Exit } from './messages.js';

const DEFAULT_PATH = '/bin:/usr/bin';
const { EACCES, ENODEV, ENOENT, ENOEXEC, ENOTDIR, ESTALE, ETIMEDOUT } = constants.errno;
const TRY_NEXT_FOLDER = [EACCES, ENODEV, ENOENT, ENOTDIR, ESTALE, ETIMEDOUT];

interface SpawnRequest {
  argv: string[];
  cwd: string;
  env: Record<string, string | undefined>;
  stdoutFd: number;
  stderrFd: number;
}

/**
 * Starts a program in a session of its own, with no input, and returns its PID. The caller must reap it.
 * Unlike Node's `spawn`, this does not copy the whole process first. It leaves this process in `/`.
 */
export function spawnProcess({ argv, cwd, env, stdoutFd, stderrFd }: SpawnRequest): number {
  const variables = Object.entries(env).map(([name, value]) => `${name}=${value}`);
  if (!argv[0]) throw new Error('its name is empty');
  if ([...argv, ...variables, cwd].some((text) => text.includes('\0')))
    throw new Error('an argument, a variable or its folder holds a NUL byte');
  // `posix_spawn` can change the child's directory only from glibc 2.29 on.
  enter(cwd);
  try {
    return search(argv, env.PATH ?? DEFAULT_PATH, (path, words) =>
      posixSpawn(path, words, variables, [stdoutFd, stderrFd]),
    );
  } finally {
    process.chdir('/');
  }
}

export function exitOf(status: number): Exit {
  const number = status & 0x7f;
  if (number === 0) return { kind: 'code', code: (status >> 8) & 0xff };
  const name = Object.entries(constants.signals).find(([, each]) => each === number)?.[0];
  return { kind: 'signal', signal: name ?? `SIG${number}` };
}

function enter(cwd: string): void {
  try {
    process.chdir(cwd);
  } catch (error) {
    // Without this, a deleted folder would read as a missing program.
    throw new Error(`its working directory, ${cwd}, cannot be entered: ${fileCause(error)}`);
  }
}

/** Follows the rules of `execvp`. `posix_spawnp` would search our own PATH, and refuse a script without `#!`. */
function search(
  [name = '', ...args]: string[],
  folders: string,
  start: (path: string, argv: string[]) => number,
): number {
  const paths = name.includes('/') ? [name] : folders.split(':').map((folder) => (folder ? `${folder}/${name}` : name));
  let denied = false;
  let errno = ENOENT;
  for (const path of paths) {
    let result = isMissing(path) ? -ENOENT : start(path, [name, ...args]);
    if (result === -ENOEXEC) result = start('/bin/sh', ['/bin/sh', path, ...args]);
    if (result > 0) return result;
    errno = -result;
    if (!TRY_NEXT_FOLDER.includes(errno)) throw systemError(errno);
    denied ||= errno === EACCES;
  }
  throw systemError(denied ? EACCES : errno);
}

function systemError(errno: number): Error {
  const code = getSystemErrorName(-errno);
  return Object.assign(new Error(code === 'E2BIG' ? 'its arguments are too long (E2BIG)' : `spawn ${code}`), { code });
}
