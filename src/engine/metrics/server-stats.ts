import type { ServerLoad } from '../protocol/metrics.js';
import type { ServerFigures } from '../protocol/report.js';
import { Gauge } from './gauge.js';

interface Gauges {
  source: ServerLoad['source'];
  waiting: Gauge;
  running: Gauge;
  cache: Gauge;
}

export class ServerStats {
  private readonly servers = new Map<string, Gauges>();

  add(worker: string, { source, waiting, running, kv_cache_percent }: ServerLoad): void {
    const gauges = this.servers.get(worker) ?? {
      source,
      waiting: new Gauge(),
      running: new Gauge(),
      cache: new Gauge(),
    };
    this.servers.set(worker, gauges);
    gauges.waiting.add(waiting);
    gauges.running.add(running);
    gauges.cache.add(kv_cache_percent);
  }

  figures(): ServerFigures[] {
    return [...this.servers]
      .sort(([a], [b]) => a.length - b.length || (a < b ? -1 : 1))
      .map(([worker, { source, waiting, running, cache }]) => ({
        worker,
        source,
        mean_waiting: waiting.mean,
        peak_waiting: waiting.peak,
        mean_running: running.mean,
        peak_running: running.peak,
        peak_kv_cache_percent: cache.peak,
      }));
  }
}
