import { join } from 'node:path';
import { CacheCounters } from '../metrics/cache-stats.js';
import type { Attempt } from '../protocol/attempt.js';
import type { HttpPage } from '../protocol/endpoint.js';
import type { EventSink } from '../protocol/events.js';
import type { CacheCounts, ServerLoad } from '../protocol/metrics.js';
import { FILES } from '../protocol/session-folder.js';
import { nowMs } from '../util/clock.js';
import { within } from '../util/deadline.js';
import { oneLine } from '../util/text.js';
import { combineRanks } from './iterations/record-load.js';
import { type IterationWriter, openIterationWriter } from './iterations/writer.js';
import { CacheMeter } from './servers/cache-meter.js';
import { ServerPoller } from './servers/poller.js';

const FRESH_MS = 5000;
/** The load waits this long at most for a reading of the servers' counters. */
const READING_LIMIT_MS = 1000;

/** A server behind a router, which is read in place of the workers. */
export interface ReplicaPages {
  name: string;
  get(path: string, signal: AbortSignal): Promise<HttpPage>;
}

/** Collects the load that servers report in their metrics and iteration records. */
export class ServerMonitor {
  private readonly loads = new Map<string, { atMs: number; load: ServerLoad }>();
  readonly cacheCounters: CacheCounters;
  private readonly cacheMeter = new CacheMeter();
  /** The counters are `behind` once a sample has been issued since the last `catchUp`. */
  private counters: 'read' | 'behind' | 'reading' = 'read';
  private workers: readonly { id: string }[] = [];
  private pollers: ServerPoller[] = [];
  private writer: IterationWriter | null = null;

  constructor(
    private readonly events: EventSink,
    private readonly replicas: readonly ReplicaPages[] = [],
  ) {
    this.cacheCounters = new CacheCounters(replicas.map(({ name }) => name));
  }

  iterationAddress(worker: string | null): string | null {
    return this.writer?.addressOf(worker) ?? null;
  }

  async openIterationLog(
    { folder, runtimeDir }: { folder: string; runtimeDir: string },
    senders: string[],
    onError: (cause: string) => void,
  ): Promise<void> {
    this.writer = await openIterationWriter({
      file: join(folder, FILES.iterations),
      socketPath: join(runtimeDir, 'iterations'),
      senders,
      onError,
      onLoad: (sender, load) => {
        const worker = sender ?? (this.workers.length === 1 ? this.workers[0]?.id : undefined);
        // A server's metrics, where it has both, cover all its ranks.
        if (worker !== undefined && (this.freshLoad(worker)?.source ?? 'iterations') === 'iterations')
          this.take(worker, load);
      },
    });
  }

  /** A second call forgets what was learned of the earlier servers. */
  poll<Endpoint>(
    workers: readonly { id: string; remote: boolean; isServing: boolean; endpoint: Endpoint | null }[],
    { get }: { get?: (endpoint: Endpoint, path: string, signal: AbortSignal) => Promise<HttpPage> },
  ): void {
    this.workers = workers;
    for (const poller of this.pollers) poller.close();
    this.pollers = this.replicas.map(
      ({ name, get }) =>
        new ServerPoller({
          own: false,
          active: () => workers.some(({ isServing }) => isServing),
          get,
          onLoad: (load, cache) => this.take(name, load, cache),
        }),
    );
    // A router may pass a request for /metrics on to any of its replicas.
    if (get === undefined || this.replicas.length > 0) return;
    this.pollers = workers.map(
      (worker) =>
        new ServerPoller({
          own: !worker.remote,
          active: () => worker.isServing,
          get: (path, signal) =>
            worker.endpoint === null ? Promise.reject(new Error('it is down')) : get(worker.endpoint, path, signal),
          onLoad: (load, cache) => this.take(worker.id, load, cache),
        }),
    );
  }

  attempt({ stage, end }: Attempt): void {
    if (end !== null) return;
    this.cacheMeter.stage = stage;
    this.counters = 'behind';
  }

  /** Reads every server now. It never rejects. */
  async readNow(): Promise<void> {
    await within(READING_LIMIT_MS, Promise.all(this.pollers.map((poller) => poller.readNow())));
  }

  /** Says whether the servers' counters cover every sample so far. If not, it reads them and then calls `onRead`. */
  catchUp(onRead: () => void): boolean {
    if (this.counters === 'read' || !this.cacheMeter.inUse) return true;
    if (this.counters === 'reading') return false;
    this.counters = 'reading';
    void this.readNow().then(() => {
      if (this.counters === 'reading') this.counters = 'read';
      onRead();
    });
    return false;
  }

  fresh(): Record<string, ServerLoad> {
    return Object.fromEntries(
      [...this.loads.keys()].flatMap((name) => {
        const load = this.freshLoad(name);
        return load ? [[name, load]] : [];
      }),
    );
  }

  /** A lone worker in front of replicas has their loads together. */
  loadOf(worker: string): ServerLoad | null {
    const loads = this.workers.length === 1 ? this.replicas.flatMap(({ name }) => this.freshLoad(name) ?? []) : [];
    if (loads[0] === undefined) return this.freshLoad(worker);
    const known = (key: Exclude<keyof ServerLoad, 'source'>): number[] => loads.flatMap((load) => load[key] ?? []);
    const ranks = { waiting: known('waiting'), running: known('running'), cachePercent: known('kv_cache_percent') };
    return combineRanks(loads[0].source, ranks);
  }

  /** Call this once the workers are gone, so that all their records are written. */
  async close(): Promise<void> {
    for (const poller of this.pollers) poller.close();
    this.warnOfUnreadReplicas();
    if (this.writer !== null) this.events.event({ type: 'iterations', ...(await this.writer.close()) });
    this.writer = null;
    this.loads.clear();
  }

  private freshLoad(name: string): ServerLoad | null {
    const latest = this.loads.get(name);
    return latest && latest.atMs > nowMs() - FRESH_MS ? latest.load : null;
  }

  private warnOfUnreadReplicas(): void {
    const names = this.replicas.flatMap(({ name }) => (this.loads.has(name) ? [] : name));
    if (names.length === 0 || this.cacheMeter.stage < 0) return;
    const message = `No metrics could be read from ${oneLine(names.join(', '))}.\nCheck --metrics-url, and that the server has its metrics turned on.`;
    this.events.event({ type: 'warning', warning: { code: 'metrics_unreadable', message } });
  }

  private take(worker: string, load: ServerLoad, cache: CacheCounts | null = null): void {
    const atMs = nowMs();
    this.loads.set(worker, { atMs, load });
    const growth = cache && this.cacheMeter.take(worker, cache);
    if (growth) this.cacheCounters.add(worker, growth);
    this.events.observe({ type: 'server', atMs, worker, load: growth ? { ...load, prefix_cache: growth } : load });
  }
}
