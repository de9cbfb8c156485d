import { closeSync, openSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { orNull } from '../util/system-files.js';
import { tryLock } from './libc.js';

/** Takes a lock that lasts until it is released or this process dies. `null` if someone else holds it. */
export async function holdLock(path: string): Promise<(() => void) | null> {
  const fd = openSync(path, 'a');
  // Someone who only looks holds it for an instant.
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
