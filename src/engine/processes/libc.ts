import { closeSync } from 'node:fs';
import { getSystemErrorName } from 'node:util';
import koffi from 'koffi';

const libc = koffi.load(null);
const native = {
  prctl: libc.func('int prctl(int option, unsigned long a, unsigned long b, unsigned long c, unsigned long d)'),
  prlimit: libc.func('int prlimit(int pid, int resource, const void *next, void *previous)'),
  waitpid: libc.func('int waitpid(int pid, void *status, int options)'),
  pipe2: libc.func('int pipe2(void *ends, int flags)'),
  dup3: libc.func('int dup3(int from, int to, int flags)'),
  flock: libc.func('int flock(int fd, int operation)'),
  socket: libc.func('int socket(int domain, int type, int protocol)'),
  bind: libc.func('int bind(int fd, const void *address, unsigned int length)'),
  access: libc.func('int access(const char *path, int mode)'),
  spawn: libc.func(
    'int posix_spawn(void *pid, const char *path, void *actions, void *attributes, const char **argv, const char **env)',
  ),
  initAttributes: libc.func('int posix_spawnattr_init(void *attributes)'),
  setFlags: libc.func('int posix_spawnattr_setflags(void *attributes, short flags)'),
  setDefaultSignals: libc.func('int posix_spawnattr_setsigdefault(void *attributes, const void *signals)'),
  initActions: libc.func('int posix_spawn_file_actions_init(void *actions)'),
  addOpen: libc.func(
    'int posix_spawn_file_actions_addopen(void *actions, int fd, const char *path, int flags, int mode)',
  ),
  addDup: libc.func('int posix_spawn_file_actions_adddup2(void *actions, int from, int to)'),
  freeActions: libc.func('int posix_spawn_file_actions_destroy(void *actions)'),
};

const PR_SET_PDEATHSIG = 1;
const SIGKILL = 9;
const PR_SET_CHILD_SUBREAPER = 36;
const RLIMIT_LOCKS = 10;
const WNOHANG = 1;
const WALL = 0x40000000;
export const O_CLOEXEC = 0x80000;
const AF_UNIX = 1;
const SOCK_STREAM = 1;
const LOCK = { shared: 1, exclusive: 2, nonBlocking: 4 };
const SPAWN = { defaultSignals: 0x04, signalMask: 0x08, newSession: 0x80 };
/** These buffers hold libc's opaque structures, and are larger than glibc or musl needs. */
const attributes = Buffer.alloc(1024);
const actions = Buffer.alloc(1024);
/** `sigfillset` would leave out glibc's two internal signals, which the child would then ignore. */
const ALL_SIGNALS = Buffer.alloc(128, 0xff);

export function becomeSubreaper(): boolean {
  return native.prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) === 0;
}

export function dieWithParent(): void {
  native.prctl(PR_SET_PDEATHSIG, SIGKILL, 0, 0, 0);
}

/** PID 0 means this process. The result is `null` for a dead process or another user's. */
export function readLockLimit(pid: number): bigint | null {
  const limits = new BigUint64Array(2);
  return native.prlimit(pid, RLIMIT_LOCKS, null, limits) === 0 ? (limits[0] ?? null) : null;
}

export function setOwnLockLimit(soft: bigint): boolean {
  const limits = new BigUint64Array(2);
  if (native.prlimit(0, RLIMIT_LOCKS, null, limits) !== 0) return false;
  limits[0] = soft;
  return native.prlimit(0, RLIMIT_LOCKS, limits, null) === 0;
}

/** Reaps any one dead child, including one that Node's own `spawn` started. */
export function reapChild(): { pid: number; status: number } | null {
  const status = new Int32Array(1);
  const pid: number = native.waitpid(-1, status, WNOHANG | WALL);
  return pid > 0 ? { pid, status: status[0] ?? 0 } : null;
}

/** Runs a file in a new session, with no signal blocked or ignored. Returns the PID, or the negated `errno`. */
export function posixSpawn(
  path: string,
  argv: string[],
  env: string[],
  [stdoutFd, stderrFd]: [number, number],
): number {
  const pid = new Int32Array(1);
  native.initActions(actions);
  const errno: number =
    native.initAttributes(attributes) ||
    native.setDefaultSignals(attributes, ALL_SIGNALS) ||
    native.setFlags(attributes, SPAWN.defaultSignals | SPAWN.signalMask | SPAWN.newSession) ||
    native.addOpen(actions, 0, '/dev/null', 0, 0) ||
    native.addDup(actions, stdoutFd, 1) ||
    native.addDup(actions, stderrFd, 2) ||
    native.spawn(pid, path, actions, attributes, [...argv, null], [...env, null]);
  native.freeActions(actions);
  return errno === 0 ? (pid[0] ?? 0) : -errno;
}

export function isMissing(path: string): boolean {
  return native.access(path, 0) !== 0 && koffi.errno() === koffi.os.errno.ENOENT;
}

/** Node's own pipes are sockets, on which a child's `open("/dev/stdout")` fails. */
export function openPipe(): { readFd: number; writeFd: number } {
  const ends = new Int32Array(2);
  if (native.pipe2(ends, O_CLOEXEC) !== 0) {
    const code = getSystemErrorName(-koffi.errno());
    throw Object.assign(new Error(`no file descriptor is free for its output (${code})`), { code });
  }
  const [readFd = -1, writeFd = -1] = ends;
  return { readFd, writeFd };
}

/** Makes `to` a copy of `from`, and closes what it was before. */
export function replaceDescriptor(to: number, from: number): boolean {
  return native.dup3(from, to, O_CLOEXEC) === to;
}

/** Takes a `flock` without waiting. Some network file systems have none. */
export function tryLock(fd: number, kind: 'shared' | 'exclusive'): 'taken' | 'busy' | 'unsupported' {
  if (native.flock(fd, LOCK[kind] | LOCK.nonBlocking) === 0) return 'taken';
  return koffi.errno() === koffi.os.errno.EAGAIN ? 'busy' : 'unsupported';
}

/** Returns a stream socket of an address family, or -1. */
export function openStreamSocket(family: number): number {
  return native.socket(family, SOCK_STREAM | O_CLOEXEC, 0);
}

/**
 * Binds a name in the abstract namespace, and returns the descriptor that holds it. Nobody can connect, since the socket
 * does not listen. Node's own sockets would not do, because its versions pad such a name differently.
 */
export function bindAbstractSocket(name: string): number | 'busy' | 'unsupported' {
  const fd = openStreamSocket(AF_UNIX);
  if (fd < 0) return 'unsupported';
  const address = Buffer.concat([Buffer.from(Uint16Array.of(AF_UNIX).buffer), Buffer.from(`\0${name}`)]);
  if (native.bind(fd, address, address.length) === 0) return fd;
  const isBusy = koffi.errno() === koffi.os.errno.EADDRINUSE;
  closeSync(fd);
  return isBusy ? 'busy' : 'unsupported';
}
