import { expect, test } from 'vitest';
import type { ServerLoad } from '../../../src/engine/protocol/metrics.js';
import { type Act, concurrency, play } from './story.js';

const QUEUE = "The server's queue was the bottleneck: ";
const FULL = `${QUEUE}all 4 slots were busy and 12 requests waited on average. Raise`;
const UNSURE = `${QUEUE}12 requests waited on average, while at most 4 ran. Raise`;
const NO_ROOM = 'The KV cache was up to 98% full while 12 requests waited on average. Raise';
const varying = (second: number) => ({ running: 1 + (second % 4) });

// biome-ignore format: a table
const ADVICE: [ServerLoad['source'], (second: number) => Partial<ServerLoad>, string][] = [
  ['llamacpp', () => ({}), `${FULL} llama-server's --parallel.`],
  ['llamacpp', () => ({ running: 1, waiting: 1 }), `${QUEUE}its only slot was busy and 1 request waited on average. Raise llama-server's --parallel.`],
  ['vllm', () => ({ kv_cache_percent: 70 }), `${FULL} vLLM's --max-num-seqs.`],
  ['sglang', () => ({ kv_cache_percent: 20 }), `${FULL} SGLang's --max-running-requests.`],
  ['trtllm', () => ({}), `${FULL} TensorRT-LLM's --max_batch_size.`],
  ['iterations', () => ({}), `${FULL} the server's batch limit.`],
  ['vllm', varying, `${UNSURE} vLLM's --max-num-seqs, or --max-num-batched-tokens if the prompts are long.`],
  ['llamacpp', (second) => ({ running: second < 9 ? 3 : 4 }), `${UNSURE} llama-server's --parallel.`],
  ['llamacpp', () => ({ running: null }), `${QUEUE}12 requests waited on average. Raise llama-server's --parallel.`],
  ['sglang', () => ({ kv_cache_percent: 70 }), `${UNSURE} SGLang's --max-running-requests, or SGLang's --mem-fraction-static if the running requests have reserved the whole cache.`],
  ['vllm', () => ({ kv_cache_percent: 98 }), `${NO_ROOM} vLLM's --gpu-memory-utilization, or give each server more GPUs.`],
];

test.each(ADVICE)('a queue at %s names only what its polls show (%#)', (source, poll, message) => {
  const server = (second: number) => ({ source, waiting: 12, ...poll(second) });
  expect(play([{ server }]).bottleneck?.message).toBe(message);
});

const SATURATED = { cpu_percent: 98, workers: [{ id: 'w0', cpu_percent: 750, memory_rss_mb: 1, gpu_memory_mb: 1 }] };
const HOST_NOTE =
  "host's CPU was saturated: it was 98% busy, and the workers used 7.5 cores. Stop other work here, or use a host with more cores.";

test('a saturated host CPU is added to a verdict, and is the verdict if there is no other', () => {
  expect(play([{ host: SATURATED, server: { waiting: 12 } }]).bottleneck).toEqual({
    kind: 'server_queue',
    message: `${FULL} vLLM's --max-num-seqs. This ${HOST_NOTE}`,
  });
  const { bottleneck, stages } = play([{ host: SATURATED }]);
  expect(bottleneck).toEqual({ kind: 'host_cpu', message: `This ${HOST_NOTE}` });
  expect(stages[0]?.bottleneck).toEqual(bottleneck);
});

test('a server that benchtop did not start is not said to be on the saturated host', () => {
  expect(play([{ host: { cpu_percent: 98, workers: [] } }], { command: null, gpus: [[]] }).bottleneck?.message).toBe(
    "This host's CPU was saturated: it was 98% busy, which slows benchtop and any server on this host. " +
      'Stop other work here, or run benchtop on another host.',
  );
});

test('the CPU is not mentioned after a short peak, for one busy core, or for a batch of jobs', () => {
  expect(play([{ host: (second) => (second < 5 ? SATURATED : { cpu_percent: 30 }) }]).bottleneck).toBeNull();
  expect(play([{ host: { ...SATURATED, cpu_percent: 12 } }]).bottleneck).toBeNull();
  expect(play([{ host: SATURATED }], { target: 'command' }).bottleneck).toBeNull();
});

test('a sweep mentions the CPU at its highest load', () => {
  const sweep = (saturatedAt: number) =>
    play(
      [1, 2, 4].map(
        (level): Act => ({
          load: concurrency(level),
          latencyMs: 50 * level,
          host: level === saturatedAt ? SATURATED : {},
        }),
      ),
    ).bottleneck;
  expect(sweep(1)?.kind).toBeNull();
  expect(sweep(4)).toEqual({ kind: 'host_cpu', message: `${sweep(1)?.message} At concurrency 4, this ${HOST_NOTE}` });
});
