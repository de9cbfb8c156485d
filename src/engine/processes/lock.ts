import { closeSync, openSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { orNull } from '../util/system-files.js';
import { tryLock } from './libc.js';

/** Takes a lock until it is released or this process dies. Returns `null` if another process holds it. */
export async function holdLock(path: string): Promise<(() => void) | null> {
  const fd = openSync(path, 'a');
  // `isLocked` holds the lock for an instant, so a busy lock is retried.
  for (let tries = 0; tries < 25; tries++) {
    if (tryLock(fd, 'exclusive') !== 'busy') return () => closeSync(fd);
    await sleep(20);
  }
  closeSync(fd);
  return null;
}

export function isLocked(path: string): boolean {
  const fd = orNull(() => openSync(path, 'r'));
  if (fd === null) return false;
  const busy = tryLock(fd, 'shared') === 'busy';
  closeSync(fd);
  return busy;
}
