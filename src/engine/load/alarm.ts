import { nowMs } from '../util/clock.js';
import { type FineTimer, openFineTimer } from './fine-timer.js';

const LONGEST_WAIT_MS = 60_000;

/** The alarms that are set, with their due times. They share one timer. */
const pending = new Map<Alarm, number>();
let timer: FineTimer | null = null;

/** Fires at a time on the session's clock: never before it, and as soon after it as the system allows. */
export class Alarm {
  constructor(readonly fire: () => void) {}

  get isSet(): boolean {
    return pending.has(this);
  }

  set(atMs: number): void {
    pending.set(this, atMs);
    arm();
  }

  /** The timer is left to run out, which is cheaper than stopping it. */
  clear(): void {
    pending.delete(this);
  }
}

function arm(): void {
  timer ??= openFineTimer(fireDue) ?? coarseTimer();
  let firstMs = Number.POSITIVE_INFINITY;
  for (const dueMs of pending.values()) firstMs = Math.min(firstMs, dueMs);
  timer(Math.min(firstMs - nowMs(), LONGEST_WAIT_MS));
}

function fireDue(): void {
  const atMs = nowMs();
  const due = [...pending].filter(([, dueMs]) => dueMs <= atMs).sort(([, a], [, b]) => a - b);
  for (const [alarm] of due) pending.delete(alarm);
  if (pending.size > 0) arm();
  for (const [alarm] of due) alarm.fire();
}

function coarseTimer(): FineTimer {
  let timeout: NodeJS.Timeout | undefined;
  return (durationMs) => {
    clearTimeout(timeout);
    timeout = setTimeout(fireDue, Math.max(1, durationMs)).unref();
  };
}
