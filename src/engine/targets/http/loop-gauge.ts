import type { EventLoopUtilization } from 'node:perf_hooks';

/** A gauge gives the totals of a thread's event loop since its start. */
export interface LoopGauge {
  utilization(): EventLoopUtilization;
  readonly lateMs: number;
  readonly ticks: number;
}

export const READER_LOOPS = new Set<LoopGauge>();

export interface LoopLoad {
  busy: number;
  delayMs: number;
}

export class LoopWindow {
  private readonly before = new WeakMap<LoopGauge, { idle: number; active: number; lateMs: number; ticks: number }>();

  /** Returns a loop's busy share and mean timer delay since the last call. The first call only starts the window. */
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
