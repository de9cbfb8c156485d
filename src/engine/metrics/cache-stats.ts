import type { EndedSample } from '../protocol/attempt.js';
import type { CacheCounts, CacheGrowth } from '../protocol/metrics.js';
import type { CacheFigures } from '../protocol/report.js';

const UNKNOWN_CACHE: CacheFigures = { cached: null, cache_hit_rate: null, cached_source: null };

/** Returns what the servers' own counters say of the cache for these workers. `isSubset` says that the stage had others too. */
export type CountedCache = (workers: string[], isSubset?: boolean) => CacheFigures;

/** Adds up the cached tokens of completed samples. */
export class CacheStats {
  private cached = 0;
  private readonly workers = new Set<string>();

  /** `reporting` collects the workers that have sent a count. The groups of a stage share it. */
  constructor(private readonly reporting = new Set<string>()) {}

  add({ worker, cached_tokens: cached }: EndedSample): void {
    this.cached += cached ?? 0;
    this.workers.add(worker);
    if (cached !== null) this.reporting.add(worker);
  }

  /** vLLM and SGLang omit a count of 0, so a missing count is a miss if the same server has sent others. */
  figures(inputTokens: number | null, counted?: CountedCache): CacheFigures {
    const { cached, reporting } = this;
    const workers = [...this.workers];
    if (workers.length === 0) return UNKNOWN_CACHE;
    if (!workers.every((worker) => reporting.has(worker))) return counted?.(workers) ?? UNKNOWN_CACHE;
    return { cached, cache_hit_rate: hitRate(cached, inputTokens), cached_source: 'usage' };
  }
}

/** Adds up how far each server's counters of its prefix cache rose in each stage. */
export class CacheCounters {
  private readonly totals = new Map<string, Map<number, CacheGrowth>>();

  /** `replicas` are the servers behind a router, any of which may have served a worker's samples. */
  constructor(private readonly replicas: readonly string[] = []) {}

  add(server: string, growth: CacheGrowth): void {
    const stages = this.totals.get(server) ?? new Map<number, CacheGrowth>();
    this.totals.set(server, stages);
    const before = stages.get(growth.stage);
    stages.set(growth.stage, { ...before, ...growth, ...sumOf(before ? [before, growth] : [growth]) });
  }

  /** Covers one stage, or with `null` all of them. */
  during(stage: number | null): CountedCache {
    return (workers, isSubset) => {
      if (this.replicas.length === 0) return this.of(workers, stage);
      return isSubset ? UNKNOWN_CACHE : this.of(this.replicas, stage);
    };
  }

  /** The figures are unknown unless every one of the servers has counters. */
  of(servers: readonly string[], stage: number | null): CacheFigures {
    if (!servers.every((server) => this.totals.has(server))) return UNKNOWN_CACHE;
    const parts = servers
      .flatMap((server) => [...(this.totals.get(server)?.values() ?? [])])
      .filter((part) => stage === null || part.stage === stage);
    const { hits, queries } = sumOf(parts);
    if (queries === 0) return UNKNOWN_CACHE;
    const cached = parts.some(({ partial }) => partial) ? null : hits;
    return { cached, cache_hit_rate: hitRate(hits, queries), cached_source: 'server_metrics' };
  }
}

function hitRate(cached: number, inputTokens: number | null): number | null {
  return inputTokens ? Math.min(1, cached / inputTokens) : null;
}

function sumOf(parts: CacheCounts[]): CacheCounts {
  return {
    hits: parts.reduce((sum, { hits }) => sum + hits, 0),
    queries: parts.reduce((sum, { queries }) => sum + queries, 0),
  };
}
