import type { CacheCounts, CacheGrowth } from '../../protocol/metrics.js';

/** Turns the servers' running counters of their prefix caches into the growth during each stage. */
export class CacheMeter {
  /** The stage of the sample that was issued last. It is negative before the load and during the warm-up. */
  stage = -1;
  private readonly latest = new Map<string, CacheCounts>();

  /** Whether any server has such counters. */
  get inUse(): boolean {
    return this.latest.size > 0;
  }

  take(server: string, counts: CacheCounts): CacheGrowth | null {
    const { stage } = this;
    const before = this.latest.get(server);
    this.latest.set(server, counts);
    if (stage < 0) return null;
    if (before === undefined) return { stage, queries: 0, hits: 0, ...(counts.queries > 0 && { partial: true }) };
    // A server that has restarted counts from 0 again.
    if (counts.queries < before.queries || counts.hits < before.hits) return { stage, ...counts };
    return { stage, queries: counts.queries - before.queries, hits: counts.hits - before.hits };
  }
}
