import { randomUUID } from 'node:crypto';
import { closeSync, openSync, readSync, unlinkSync, writeSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { orNull } from '../../util/system-files.js';
import type { DriverPart } from './messages.js';

/*
 * The sampler writes its current driver call to an unlinked file, so that a hang or crash can be traced to one GPU. A
 * pipe would wake the parent for every GPU of every subsample.
 */
const CHILD_FD = 3;
const NOTHING = 0;
const DRIVER = 1;
const FIRST_GPU = 2;

/** Opens the sampler's descriptor 3. Without it, a failure has no culprit. */
export function openLastCallFile(): number | null {
  return orNull(() => {
    const path = join(tmpdir(), `benchtop-sampler-${randomUUID()}`);
    const fd = openSync(path, 'wx+', 0o600);
    unlinkSync(path);
    return fd;
  });
}

/** Closes the file, and returns the driver call that never returned, if any. */
export function takeLastCall(fd: number): DriverPart | null {
  const code = new Uint32Array(1);
  readSync(fd, code, 0, code.byteLength, 0);
  closeSync(fd);
  const [last = NOTHING] = code;
  if (last === NOTHING) return null;
  return last === DRIVER ? 'driver' : last - FIRST_GPU;
}

export function writeLastCall(part: DriverPart | null): void {
  const code = typeof part === 'number' ? FIRST_GPU + part : part === 'driver' ? DRIVER : NOTHING;
  // A full disk is no reason to stop sampling.
  orNull(() => writeSync(CHILD_FD, Uint32Array.of(code), 0, Uint32Array.BYTES_PER_ELEMENT, 0));
}
