import { readFileSync } from 'node:fs';
import { availableParallelism } from 'node:os';
import { nowMs } from '../../util/clock.js';

/** The kernel counts in hundredths of a second. */
const TICK_MS = 10;

/** The cores that this process may use at once. Node 20 does not look at a container's quota. */
export function usableCores(): number {
  const [quota, period] = read('/sys/fs/cgroup/cpu.max').split(' ').map(Number);
  return Math.min(availableParallelism(), quota && period ? Math.floor(quota / period) : Number.POSITIVE_INFINITY);
}

/** Returns a function that says how many of the machine's cores have been idle since this call, on average. */
export function watchIdleCores(): () => number {
  const [fromMs, fromIdleMs] = [nowMs(), idleMs()];
  return () => (idleMs() - fromIdleMs) / (nowMs() - fromMs);
}

function idleMs(): number {
  const [, idle = 0, waiting = 0] = /^cpu +\d+ \d+ \d+ (\d+) (\d+)/.exec(read('/proc/stat')) ?? [];
  return (Number(idle) + Number(waiting)) * TICK_MS;
}

function read(path: string): string {
  try {
    return readFileSync(path, 'latin1');
  } catch {
    return '';
  }
}
