import { availableParallelism } from 'node:os';
import { nowMs } from '../../util/clock.js';
import { readText } from '../../util/system-files.js';

/** Above this busy share, replies often wait to be read. Below it, the hop to a thread costs more. */
const BUSY = 0.7;
const FREE_CORE = 0.75;

interface Loads {
  main: number;
  threads: number[];
}

/** Once there are reader threads, only their load counts: the main thread's other work needs no more readers. */
export function isOverloaded({ main, threads }: Loads): boolean {
  return (threads.length === 0 ? main : mean(threads)) > BUSY;
}

export function wantsThread(loads: Loads, idleCores: number): boolean {
  return isOverloaded(loads) && idleCores >= FREE_CORE;
}

/** The main thread also has the session to run, so it reads only while the others cannot keep up. */
export function mainReads(loads: Loads): boolean {
  return loads.threads.length === 0 || (isOverloaded(loads) && loads.main < mean(loads.threads));
}

function mean(values: number[]): number {
  return values.reduce((sum, value) => sum + value, 0) / values.length;
}

const KERNEL_TICK_MS = 10;

/** Node 20 ignores a container's CPU quota, so it is read here. */
export function usableCores(): number {
  const [quota, period] = (readText('/sys/fs/cgroup/cpu.max') ?? '').split(' ').map(Number);
  return Math.min(availableParallelism(), quota && period ? Math.floor(quota / period) : Number.POSITIVE_INFINITY);
}

export function watchIdleCores(): () => number {
  const [fromMs, fromIdleMs] = [nowMs(), idleMs()];
  return () => (idleMs() - fromIdleMs) / (nowMs() - fromMs);
}

function idleMs(): number {
  const [, idle = 0, waiting = 0] = /^cpu +\d+ \d+ \d+ (\d+) (\d+)/.exec(readText('/proc/stat') ?? '') ?? [];
  return (Number(idle) + Number(waiting)) * KERNEL_TICK_MS;
}
