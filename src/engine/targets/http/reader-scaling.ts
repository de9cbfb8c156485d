import { availableParallelism } from 'node:os';
import { nowMs } from '../../util/clock.js';
import { readText } from '../../util/system-files.js';

/** Above this, a reply often has to wait for the reading of others. Below it, the hop to a thread costs more. */
const BUSY = 0.7;
const FREE_CORE = 0.75;

/** The shares of the last moments in which the main thread and each reader thread were not waiting. */
export interface Loads {
  main: number;
  threads: number[];
}

/** Those who get the new requests are busy. The main thread's other work is no reason for a second reader thread. */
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

/** The kernel counts in hundredths of a second. */
const TICK_MS = 10;

/** The cores that this process may use at once. Node 20 does not look at a container's quota. */
export function usableCores(): number {
  const [quota, period] = (readText('/sys/fs/cgroup/cpu.max') ?? '').split(' ').map(Number);
  return Math.min(availableParallelism(), quota && period ? Math.floor(quota / period) : Number.POSITIVE_INFINITY);
}

/** Returns a function that says how many of the machine's cores have been idle since this call, on average. */
export function watchIdleCores(): () => number {
  const [fromMs, fromIdleMs] = [nowMs(), idleMs()];
  return () => (idleMs() - fromIdleMs) / (nowMs() - fromMs);
}

function idleMs(): number {
  const [, idle = 0, waiting = 0] = /^cpu +\d+ \d+ \d+ (\d+) (\d+)/.exec(readText('/proc/stat') ?? '') ?? [];
  return (Number(idle) + Number(waiting)) * TICK_MS;
}
