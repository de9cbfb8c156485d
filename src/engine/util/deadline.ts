import { setTimeout as sleep } from 'node:timers/promises';
import { formatDuration } from './format.js';

/*
 * These deadlines count timer ticks instead of reading a clock. Time for which this process was itself frozen is
 * therefore never held against the process or thread that it waits for.
 */
const TICK_MS = 250;
const POLL_MS = 25;

/** Node fires a timer at once if it is set to longer than this. */
export const MAX_TIMER_MS = 2 ** 31 - 1;
export const TIMED_OUT = Symbol('timed out');

export function within<T>(limitMs: number, awaited: Promise<T>): Promise<T | typeof TIMED_OUT> {
  let timer: NodeJS.Timeout | undefined;
  let waitedMs = 0;
  const deadline = new Promise<typeof TIMED_OUT>((resolve) => {
    timer = setInterval(() => {
      waitedMs += TICK_MS;
      if (waitedMs >= limitMs) resolve(TIMED_OUT);
    }, TICK_MS);
  });
  return Promise.race([awaited, deadline]).finally(() => clearInterval(timer));
}

export async function orFail<T>(limitMs: number, awaited: Promise<T>): Promise<T> {
  const result = await within(limitMs, awaited);
  if (result !== TIMED_OUT) return result;
  throw Object.assign(new Error(`it took longer than ${formatDuration(limitMs)}`), { code: 'ETIMEDOUT' });
}

export async function holdsWithin(limitMs: number, condition: () => boolean): Promise<boolean> {
  for (let waitedMs = 0; !condition(); waitedMs += POLL_MS) {
    if (waitedMs >= limitMs) return false;
    await sleep(POLL_MS);
  }
  return true;
}
