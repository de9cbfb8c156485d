import { join } from 'node:path';
import type { EventSink } from '../protocol/events.js';
import type { ServerLoad } from '../protocol/metrics.js';
import { FILES } from '../protocol/session-folder.js';
import { nowMs } from '../util/clock.js';
import { type IterationWriter, openIterationWriter } from './iterations/writer.js';
import { type Page, ServerPoller } from './servers/poller.js';

const FRESH_MS = 5000;

/** Collects the load that servers report in their metrics and iteration records. */
export class ServerMonitor {
  private readonly loads = new Map<string, { atMs: number; load: ServerLoad }>();
  private workers: readonly { id: string }[] = [];
  private pollers: ServerPoller[] = [];
  private writer: IterationWriter | null = null;

  constructor(private readonly events: EventSink) {}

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
        if (worker !== undefined && (this.fresh()[worker]?.source ?? 'iterations') === 'iterations')
          this.take(worker, load);
      },
    });
  }

  poll<Endpoint>(
    workers: readonly { id: string; remote: boolean; isServing: boolean; endpoint: Endpoint | null }[],
    { get }: { get?: (endpoint: Endpoint, path: string, signal: AbortSignal) => Promise<Page> },
  ): void {
    this.workers = workers;
    if (get === undefined) return;
    this.pollers = workers.map(
      (worker) =>
        new ServerPoller({
          own: !worker.remote,
          active: () => worker.isServing,
          get: (path, signal) =>
            worker.endpoint === null ? Promise.reject(new Error('it is down')) : get(worker.endpoint, path, signal),
          onLoad: (load) => this.take(worker.id, load),
        }),
    );
  }

  fresh(): Record<string, ServerLoad> {
    const sinceMs = nowMs() - FRESH_MS;
    return Object.fromEntries(
      [...this.loads].flatMap(([worker, { atMs, load }]) => (atMs > sinceMs ? [[worker, load]] : [])),
    );
  }

  /** Call this once the workers are gone, so that all their records are written. */
  async close(): Promise<void> {
    for (const poller of this.pollers) poller.close();
    if (this.writer !== null) this.events.event({ type: 'iterations', ...(await this.writer.close()) });
    this.writer = null;
    this.loads.clear();
  }

  private take(worker: string, load: ServerLoad): void {
    const atMs = nowMs();
    this.loads.set(worker, { atMs, load });
    this.events.observe({ type: 'server', atMs, worker, load });
  }
}
