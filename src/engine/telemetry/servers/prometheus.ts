import type { CacheCounts, ServerLoad } from '../../protocol/metrics.js';
import { combineRanks } from '../iterations/record-load.js';

interface Dialect {
  source: ServerLoad['source'];
  waiting: string;
  running: string;
  runningByRank?: string;
  /** The first of these metrics on the page gives the KV cache use, from 0 to 1. */
  cache: string[];
  /** Counters of the prefix cache, in tokens. The first pair on the page is used. */
  prefixCache?: Record<keyof CacheCounts, string>[];
  /** This label separates ranks that have their own requests. Without it, every series is such a rank. */
  rankLabel?: RegExp;
}

const DIALECTS: Dialect[] = [
  {
    source: 'vllm',
    waiting: 'vllm:num_requests_waiting',
    running: 'vllm:num_requests_running',
    cache: ['vllm:kv_cache_usage_perc', 'vllm:gpu_cache_usage_perc'],
    prefixCache: [
      { queries: 'vllm:prefix_cache_queries_total', hits: 'vllm:prefix_cache_hits_total' },
      { queries: 'vllm:gpu_prefix_cache_queries_total', hits: 'vllm:gpu_prefix_cache_hits_total' },
    ],
  },
  {
    source: 'sglang',
    waiting: 'sglang:num_queue_reqs',
    running: 'sglang:num_running_reqs',
    cache: ['sglang:token_usage'],
    prefixCache: [{ queries: 'sglang:prompt_tokens_total', hits: 'sglang:cached_tokens_total' }],
    // Tensor-parallel ranks repeat the same requests, and the series by priority are parts of a total.
    rankLabel: /[{,]dp_rank="([^"]*)"/,
  },
  {
    source: 'trtllm',
    waiting: 'trtllm_num_requests_waiting',
    running: 'trtllm_num_requests_running',
    // `running` counts only the first rank, so this replaces it when there are several.
    runningByRank: 'trtllm_num_scheduled_requests',
    cache: ['trtllm_kv_cache_utilization'],
  },
  {
    source: 'llamacpp',
    waiting: 'llamacpp:requests_deferred',
    running: 'llamacpp:requests_processing',
    cache: [],
  },
];

/** After the name come the labels, which may hold any text, then the value and an optional timestamp. */
const SERIES = /^(\{.*\})?[ \t]+(\S+)/;

/** Reads a page in Prometheus's text format. It is searched for a few names, never split, since it can be large. */
export function readPrometheus(page: string, expected?: ServerLoad['source']): ServerLoad | null {
  for (const { source, waiting, running, runningByRank, cache, rankLabel } of DIALECTS) {
    if (expected !== undefined && source !== expected) continue;
    const ranks = { waiting: byRank(page, waiting, rankLabel), running: byRank(page, running, rankLabel) };
    const batches = runningByRank ? byRank(page, runningByRank, rankLabel) : [];
    if (batches.length > 1) ranks.running = batches;
    let shares: number[] = [];
    for (const name of cache) if (shares.length === 0) shares = byRank(page, name, rankLabel);
    if (ranks.waiting.length + ranks.running.length + shares.length > 0)
      return combineRanks(source, { ...ranks, cachePercent: shares.map((share) => share * 100) });
  }
  return null;
}

/** Returns `null` for a kind of server that has no such counters. A counter is absent until it first rises. */
export function readCacheCounts(page: string, source: ServerLoad['source']): CacheCounts | null {
  const pairs = DIALECTS.find((dialect) => dialect.source === source)?.prefixCache;
  if (pairs === undefined) return null;
  const total = (name: string): number => byRank(page, name, undefined).reduce((sum, value) => sum + value, 0);
  for (const names of pairs) {
    const queries = total(names.queries);
    if (queries > 0) return { queries, hits: total(names.hits) };
  }
  return { queries: 0, hits: 0 };
}

function byRank(page: string, name: string, rankLabel: RegExp | undefined): number[] {
  const ranks = new Map<string, number>();
  for (let at = page.indexOf(name); at >= 0; at = page.indexOf(name, at + name.length)) {
    if (at > 0 && page[at - 1] !== '\n') continue;
    const lineEnd = page.indexOf('\n', at);
    const [, labels = '', written] = SERIES.exec(page.slice(at + name.length, lineEnd < 0 ? undefined : lineEnd)) ?? [];
    const value = Number(written);
    if (!Number.isFinite(value) || value < 0) continue;
    const rank = rankLabel ? (rankLabel.exec(labels)?.[1] ?? '') : labels;
    ranks.set(rank, Math.max(value, ranks.get(rank) ?? 0));
  }
  return [...ranks.values()];
}
