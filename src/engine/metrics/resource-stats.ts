import type { GpuId } from '../protocol/gpu-id.js';
import type { ResourceReading, UnusedGpus } from '../protocol/gpus.js';
import type { ServerLoad, StoredLoad } from '../protocol/metrics.js';
import type { Figures, ServerFigures, Usage } from '../protocol/report.js';
import { CacheCounters } from './cache-stats.js';
import { Gauge } from './gauge.js';
import { energyFigures, GpuStats } from './gpu-stats.js';
import { type Timeline, type TimeSpan, united } from './timeline.js';

interface SpanUsage {
  measuredMs(span: TimeSpan): number;
  gpus: GpuStats;
  servers: ServerStats;
}

/** Adds up what was seen of the GPUs and the servers, for the session and for each of its stages. */
export class ResourceStats {
  private readonly whole: SpanUsage;
  private readonly stages = new Map<number, SpanUsage & { span: TimeSpan; begun: boolean }>();
  private previous: ResourceReading | null = null;

  /** `givenIn` lists the GPUs of each worker, for each set of workers that served a stage, or with `null` the session. */
  constructor(
    timeline: Timeline,
    spans: ReadonlyMap<number, TimeSpan>,
    givenIn: (stage: number | null) => GpuId[][][],
    private readonly counters: CacheCounters = new CacheCounters(),
  ) {
    const partOver = (stretches: TimeSpan[], stage: number | null): SpanUsage => {
      const measuredMs = (span: TimeSpan): number => timeline.measuredWithin(stretches, span);
      return { measuredMs, gpus: new GpuStats(measuredMs, givenIn(stage)), servers: new ServerStats() };
    };
    this.whole = partOver(united(spans.values()), null);
    for (const [stage, span] of spans) this.stages.set(stage, { ...partOver([span], stage), span, begun: false });
  }

  addReading(reading: ResourceReading): void {
    const { previous } = this;
    this.previous = reading;
    this.whole.gpus.add(reading);
    const atMs = reading.timestamp * 1000;
    for (const part of this.stages.values()) {
      if (atMs <= part.span.fromMs || (previous ?? reading).timestamp * 1000 >= part.span.toMs) continue;
      if (!part.begun && previous !== null) part.gpus.startAfter(previous);
      part.begun = true;
      part.gpus.add(reading);
    }
  }

  addLoad(atMs: number, worker: string, load: StoredLoad): void {
    for (const { measuredMs, servers } of [this.whole, ...this.stages.values()])
      if (measuredMs({ fromMs: atMs - 1, toMs: atMs }) > 0) servers.add(worker, load);
    if (!load.prefix_cache?.queries) return;
    // The reading that follows a short stage says nothing of its load, but does count its tokens.
    for (const part of [this.whole, this.stages.get(load.prefix_cache.stage)])
      part?.servers.add(worker, { source: load.source, waiting: null, running: null, kv_cache_percent: null });
  }

  /** Returns a stage's figures, or with `null` the session's. A worker that used no GPU voids the tokens per joule. */
  of(stage: number | null, { duration_s, tokens }: Figures, unused: UnusedGpus[] = []): Usage {
    const part = stage === null ? this.whole : this.stages.get(stage);
    const gpus = part?.gpus.figures(duration_s * 1000) ?? [];
    const gpuTokens = unused.some(({ all }) => all) ? null : tokens.output;
    const servers = (part?.servers.figures() ?? []).map((server) => ({
      ...server,
      cache_hit_rate: this.counters.of([server.worker], stage).cache_hit_rate,
    }));
    return { gpus, energy: energyFigures(gpus, gpuTokens), servers };
  }
}

interface Gauges {
  source: ServerLoad['source'];
  waiting: Gauge;
  running: Gauge;
  cache: Gauge;
}

class ServerStats {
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
