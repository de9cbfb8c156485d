import { closeSync } from 'node:fs';
import koffi from 'koffi';
import { handleOf, socketOver } from '../processes/descriptor-socket.js';
import { O_CLOEXEC } from '../processes/libc.js';

const CLOCK_MONOTONIC = 1;
const O_NONBLOCK = 0x800;

/** Wakes the event loop after a time, replacing any earlier setting. It keeps no process alive. */
export type FineTimer = (durationMs: number) => void;

/**
 * `setTimeout` counts whole milliseconds. A timerfd wakes the loop within microseconds, and sockets are read
 * meanwhile. Returns `null` if the system has none.
 */
export function openFineTimer(fire: () => void): FineTimer | null {
  const libc = koffi.load(null);
  const create = libc.func('int timerfd_create(int clock, int flags)');
  const setTime = libc.func('int timerfd_settime(int fd, int flags, const void *next, void *previous)');
  const timerFd: number = create(CLOCK_MONOTONIC, O_NONBLOCK | O_CLOEXEC);
  if (timerFd < 0) return null;
  try {
    const callback = (): boolean => {
      fire();
      return true;
    };
    const { fd } = handleOf(socketOver(timerFd, { buffer: Buffer.alloc(8), callback }));
    // An interval, which stays 0, and the time to wait: each in seconds and nanoseconds.
    const times = new BigInt64Array(4);
    return (durationMs) => {
      // A time of 0 would disarm it.
      const durationNs = Math.max(1, Math.ceil(durationMs * 1e6));
      times[2] = BigInt(Math.floor(durationNs / 1e9));
      times[3] = BigInt(durationNs % 1e9);
      setTime(fd, 0, times, null);
    };
  } catch {
    return null;
  } finally {
    closeSync(timerFd);
  }
}
