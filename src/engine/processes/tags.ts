import { randomInt } from 'node:crypto';
import { readLockLimit, setOwnLockLimit } from './libc.js';
import { readProcFile } from './proc.js';

/*
 * Every process tree has a numeric tag that all descendants inherit. It is kept in the soft limit on file locks, which
 * Linux has not enforced since 2.4 and which survives setsid, a double fork, `env -i` and setproctitle. Where that
 * limit cannot be set, an environment variable is used. A tag's upper bits are the session tag.
 */
const TAG_VARIABLE = 'BENCHTOP_TREE';
const SERIALS = 2 ** 20;

export function newSessionTag(): number {
  return randomInt(2 ** 31, 2 ** 32);
}

export function makeTreeTag(sessionTag: number, serial: number): number {
  return sessionTag * SERIALS + (serial % SERIALS);
}

export function sessionTagOf(treeTag: number): number {
  return Math.floor(treeTag / SERIALS);
}

/** `spawn` must start its child before it returns, so that the child inherits the tag. */
export function withTreeTag<T>(treeTag: number, spawn: (env: Record<string, string>) => T): T {
  const own = readLockLimit(0);
  const set = setOwnLockLimit(BigInt(treeTag));
  try {
    // setproctitle wipes the environment that others can read, unless SPT_NOENV is set.
    return spawn({ [TAG_VARIABLE]: String(treeTag), ...(set ? {} : { SPT_NOENV: '1' }) });
  } finally {
    if (set && own !== null) setOwnLockLimit(own);
  }
}

export function treeTagOf(pid: number): number | null {
  return tagFromLimit(pid) ?? tagFromEnvironment(pid);
}

function tagFromLimit(pid: number): number | null {
  const limit = readLockLimit(pid);
  return limit !== null && limit >= 2n ** 51n && limit < 2n ** 52n ? Number(limit) : null;
}

function tagFromEnvironment(pid: number): number | null {
  const entry = readProcFile(pid, 'environ')
    ?.split('\0')
    .find((text) => text.startsWith(`${TAG_VARIABLE}=`));
  return entry === undefined ? null : Number(entry.slice(TAG_VARIABLE.length + 1));
}
