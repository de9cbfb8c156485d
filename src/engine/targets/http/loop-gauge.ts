import type { EventLoopUtilization } from 'node:perf_hooks';

/** How hard a thread's event loop has worked, in totals since its start. */
export interface LoopGauge {
  utilization(): EventLoopUtilization;
  /** How late the ticks of its timer rang. */
  readonly lateMs: number;
  readonly ticks: number;
}

/** The reader threads that run in this process. */
export const READER_LOOPS = new Set<LoopGauge>();

export interface LoopLoad {
  /** The share of the time in which it was not waiting, from 0 to 1. */
  busy: number;
  /** How late its timer rang, on average. */
  delayMs: number;
}

/** Turns the totals of some loops into their loads between two readings. */
export class LoopWindow {
  private readonly before = new WeakMap<LoopGauge, { idle: number; active: number; lateMs: number; ticks: number }>();

  /** The first reading of a loop only starts its window. */
  read(gauge: LoopGauge): LoopLoad {
    const { idle, active } = gauge.utilization();
    const now = { idle, active, lateMs: gauge.lateMs, ticks: gauge.ticks };
    const before = this.before.get(gauge) ?? now;
    this.before.set(gauge, now);
    const activeMs = active - before.active;
    const spanMs = activeMs + idle - before.idle;
    return {
      // A thread that is ending reads as zeros.
      busy: spanMs > 0 ? Math.max(0, Math.min(1, activeMs / spanMs)) : 0,
      delayMs: (now.lateMs - before.lateMs) / Math.max(1, now.ticks - before.ticks),
    };
  }
}
