import type { ClientLoad } from '../protocol/events.js';
import { type LoopLoad, LoopWindow, READER_LOOPS } from '../targets/http/loop-gauge.js';

/** After a stall several seconds close at once, and the reading of the stall stands for them all. */
const LEAST_WINDOW_MS = 100;

/** How hard the busiest of the threads that read replies has to work. It takes no timer of its own. */
export class ClientMeter {
  private readonly main = { utilization: () => performance.eventLoopUtilization(), lateMs: 0, ticks: 0 };
  private readonly window = new LoopWindow();
  private tickMs = performance.now();
  private sinceMs = 0;
  private last: ClientLoad = { client_busy_percent: 0, client_delay_ms: 0 };

  constructor(private readonly intervalMs: number) {
    this.closeWindow();
  }

  /** Called by a timer of that interval. Time that is not `measured` is forgotten. */
  tick(measured: boolean): void {
    const atMs = performance.now();
    this.main.lateMs += Math.max(0, atMs - this.tickMs - this.intervalMs);
    this.main.ticks++;
    this.tickMs = atMs;
    if (!measured) this.closeWindow();
  }

  /** Since the last reading. This is the one source of what a pulse says of the client. */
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
