import type { ClientLoad } from '../protocol/events.js';
import { type LoopLoad, LoopWindow, READER_LOOPS } from '../targets/http/loop-gauge.js';
import { TICK_MS } from './ticker.js';

/** After a stall several seconds close at once, and all get the same reading. */
const LEAST_WINDOW_MS = 100;

/** Measures how busy the threads that read replies are, and reports the busiest. */
export class ClientMeter {
  private readonly main = { utilization: () => performance.eventLoopUtilization(), lateMs: 0, ticks: 0 };
  private readonly window = new LoopWindow();
  private tickMs = performance.now();
  private sinceMs = 0;
  private last: ClientLoad = { client_busy_percent: 0, client_delay_ms: 0 };

  constructor() {
    this.closeWindow();
  }

  /** The session calls this at every tick. Time that is not `measured` is left out. */
  tick(measured: boolean): void {
    const atMs = performance.now();
    this.main.lateMs += Math.max(0, atMs - this.tickMs - TICK_MS);
    this.main.ticks++;
    this.tickMs = atMs;
    if (!measured) this.closeWindow();
  }

  /** Returns the load since the previous reading. */
  read(): ClientLoad {
    if (performance.now() - this.sinceMs < LEAST_WINDOW_MS) return this.last;
    const loads = this.closeWindow();
    this.last = {
      client_busy_percent: Math.round(100 * Math.max(...loads.map(({ busy }) => busy))),
      client_delay_ms: Math.round(10 * Math.max(...loads.map(({ delayMs }) => delayMs))) / 10,
    };
    return this.last;
  }

  private closeWindow(): LoopLoad[] {
    this.sinceMs = performance.now();
    return [this.main, ...READER_LOOPS].map((gauge) => this.window.read(gauge));
  }
}
