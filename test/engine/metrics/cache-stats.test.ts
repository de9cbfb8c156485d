import { expect, test } from 'vitest';
import { CacheCounters, CacheStats } from '../../../src/engine/metrics/cache-stats.js';
import type { EndedSample } from '../../../src/engine/protocol/attempt.js';
import { CacheMeter } from '../../../src/engine/telemetry/servers/cache-meter.js';
import { readCacheCounts } from '../../../src/engine/telemetry/servers/prometheus.js';

const UNKNOWN = { cached: null, cache_hit_rate: null, cached_source: null };

function figuresOf(...replies: [string, number | null][]) {
  const stats = new CacheStats();
  for (const [worker, cached_tokens] of replies) stats.add({ worker, cached_tokens } as EndedSample);
  return stats.figures(100 * replies.length);
}

test('the cache is unknown unless every server reports it, and a reported 0 is a 0', () => {
  expect(figuresOf()).toEqual(UNKNOWN);
  expect(figuresOf(['w0', null])).toEqual(UNKNOWN);
  expect(figuresOf(['w0', 50], ['w1', null])).toEqual(UNKNOWN);
  expect(figuresOf(['w0', 0])).toEqual({ cached: 0, cache_hit_rate: 0, cached_source: 'usage' });
  expect(figuresOf(['w0', 50], ['w0', null])).toMatchObject({ cached: 50, cache_hit_rate: 0.25 });
});

test('counters survive a restart, and give no total if their start was missed or a server lacks them', () => {
  const [meter, counters] = [new CacheMeter(), new CacheCounters()];
  const read = (server: string, queries: number, hits: number) => {
    const growth = meter.take(server, { queries, hits });
    if (growth) counters.add(server, growth);
  };
  read('w0', 1000, 900);
  meter.stage = 0;
  read('w0', 1100, 950);
  read('w0', 100, 0);
  read('w1', 500, 500);
  read('w1', 600, 510);
  expect(counters.of(['w0'], 0)).toMatchObject({ cached: 50, cache_hit_rate: 0.25 });
  expect(counters.of(['w1'], 0)).toMatchObject({ cached: null, cache_hit_rate: 0.1 });
  expect(counters.of(['w0', 'w2'], 0)).toEqual(UNKNOWN);
  expect(counters.of(['w0'], 1)).toEqual(UNKNOWN);
});

test('the counters of replicas cannot be split among the workers in front of them', () => {
  const counters = new CacheCounters(['replica']);
  counters.add('replica', { stage: 0, queries: 100, hits: 50 });
  expect(counters.during(0)(['w0', 'w1']).cached).toBe(50);
  expect(counters.during(0)(['w0'], true)).toEqual(UNKNOWN);
});

test("vLLM's and SGLang's counters are added up over their labels", () => {
  const vllm = `vllm:prefix_cache_queries_total{engine="0"} 7.1e+03
vllm:prefix_cache_queries_total{engine="1"} 900.0
vllm:prefix_cache_queries_created{engine="0"} 1.7e+09
vllm:prefix_cache_hits_total{engine="0"} 16.0
vllm:external_prefix_cache_hits_total{engine="0"} 5.0`;
  const sglang = `sglang:prompt_tokens_total{model_name="m"} 90.0
sglang:cached_tokens_total{cache_source="device"} 20.0
sglang:cached_tokens_total{cache_source="host"} 10.0`;
  expect(readCacheCounts(vllm, 'vllm')).toEqual({ queries: 8000, hits: 16 });
  expect(readCacheCounts(sglang, 'sglang')).toEqual({ queries: 90, hits: 30 });
  expect(readCacheCounts('llamacpp:prompt_tokens_total 5', 'llamacpp')).toBeNull();
});
