import { afterEach, beforeEach, describe, expect, onTestFinished, test, vi } from 'vitest';
import type { ServerLoad } from '../../../src/engine/protocol/metrics.js';
import { ServerPoller } from '../../../src/engine/telemetry/servers/poller.js';
import { readPrometheus } from '../../../src/engine/telemetry/servers/prometheus.js';
import { readRecordPage } from '../../../src/engine/telemetry/servers/record-page.js';

const load = (source: string, waiting: number | null, running: number | null, kv_cache_percent: number | null) => ({
  source,
  waiting,
  running,
  kv_cache_percent,
});
const LLAMA = 'llamacpp:requests_processing 4\nllamacpp:requests_deferred 12\n';
const TRTLLM = 'trtllm_num_requests_waiting{model_name="m"} 5.0\ntrtllm_num_requests_running{model_name="m"} 2.0\n';
const RECORDS = '[{"iter":1,"numQueuedRequests":9},{"iter":2,"numQueuedRequests":1,"numActiveRequests":8}]';

test.each([
  {
    name: "vLLM's engines are added up, and longer names and help lines left out",
    page: `# HELP vllm:num_requests_waiting 99 requests
vllm:num_requests_waiting{engine="0",model_name="a} 7 \\"b"} 3.0
vllm:num_requests_waiting{engine="1",model_name="a} 7 \\"b"} 1e1 1767225600000
vllm:num_requests_waiting_by_reason{engine="0",reason="capacity"} 3.0
old_vllm:num_requests_running 50
vllm:num_requests_running{engine="0"} 2.0\r
vllm:num_requests_running{engine="1"} 2.0
vllm:gpu_cache_usage_perc{engine="0"} 0.9
vllm:kv_cache_usage_perc{engine="0"} 0.07
vllm:kv_cache_usage_perc{engine="1"} 0.57`,
    expected: load('vllm', 13, 4, 57),
  },
  {
    name: "an old vLLM's cache has another name, and NaN is unknown",
    page: 'vllm:gpu_cache_usage_perc{model_name="m"} 0.5\nvllm:num_requests_running NaN\nvllm:num_requests_waiting 0\n',
    expected: load('vllm', 0, null, 50),
  },
  {
    name: "SGLang's requests count once, whatever ranks and priorities repeat them",
    page: `sglang:num_running_reqs{dp_rank="0",priority="",tp_rank="0"} 6.0
sglang:num_running_reqs{dp_rank="0",priority="1",tp_rank="0"} 4.0
sglang:num_running_reqs{dp_rank="0",priority="",tp_rank="1"} 6.0
sglang:num_running_reqs{dp_rank="1",priority="",tp_rank="2"} 5.0
sglang:num_queue_reqs{tp_rank="0"} 2.0
sglang:num_queue_reqs{tp_rank="1"} 2.0
sglang:token_usage{tp_rank="0"} 0.25
`,
    expected: load('sglang', 2, 11, 25),
  },
  {
    name: 'TensorRT-LLM with one rank',
    page: `${TRTLLM}trtllm_num_scheduled_requests{dp_rank="0"} 1.0\ntrtllm_kv_cache_utilization{dp_rank="0"} 0.1\n`,
    expected: load('trtllm', 5, 2, 10),
  },
  {
    name: 'TensorRT-LLM with two ranks',
    page: `${TRTLLM}trtllm_num_scheduled_requests{dp_rank="0"} 2.0\ntrtllm_num_scheduled_requests{dp_rank="1"} 4.0\n`,
    expected: load('trtllm', 5, 6, null),
  },
  { name: 'llama.cpp has no cache figure', page: LLAMA, expected: load('llamacpp', 12, 4, null) },
  { name: 'other metrics are no load', page: '# TYPE vllm:num_requests_waiting gauge\nup 1\n', expected: null },
])('$name', ({ page, expected }) => {
  expect(readPrometheus(page)).toEqual(expected);
});

test("a page of records gives its last iteration, with each rank's own batch", () => {
  const record = (iter: number, attentionDpRank: number, numQueuedRequests: number, numGenRequests: number) => ({
    iter,
    attentionDpRank,
    numQueuedRequests,
    numActiveRequests: 3,
    inflightBatchingStats: { numContextRequests: 1, numGenRequests },
    kvCacheStats: { usedNumBlocks: numGenRequests, maxNumBlocks: 10 },
  });
  const records = [record(1, 0, 50, 9), record(1, 1, 0, 9), record(2, 0, 4, 2), record(2, 1, 0, 6)];
  expect(readRecordPage(JSON.stringify(records, null, 1))).toEqual(load('trtllm', 4, 10, 60));
  expect(['[]', '[{"iter":1}]', '[{"numActiveRequests": oops}]'].map(readRecordPage)).toEqual([null, null, null]);
});

describe('the watcher', () => {
  beforeEach(() => void vi.useFakeTimers());
  afterEach(() => void vi.useRealTimers());

  /** A number is a status, and `null` never answers. */
  function watch(own: boolean, pages: Record<string, string | number | Error | null>) {
    const seen = { paths: [] as string[], loads: [] as ServerLoad[], aborted: 0, active: true };
    const poller = new ServerPoller({
      own,
      active: () => seen.active,
      onLoad: (each) => seen.loads.push(each),
      async get(path, signal) {
        seen.paths.push(path);
        const page = pages[path];
        if (page instanceof Error) throw page;
        if (page === null) {
          await new Promise((resolve) => signal.addEventListener('abort', resolve));
          throw new Error(`abort ${++seen.aborted}`);
        }
        return typeof page === 'string' ? { status: 200, body: page } : { status: page ?? 404, body: '' };
      },
    });
    onTestFinished(() => poller.close());
    return { seen, poller };
  }
  const pass = (seconds: number) => vi.advanceTimersByTimeAsync(seconds * 1000);

  test('polls once a second while active, through an outage, until it is closed', async () => {
    const pages: Record<string, string | Error> = { '/metrics': LLAMA };
    const { seen, poller } = watch(true, pages);
    await pass(3);
    expect(seen.loads).toEqual(Array(3).fill(load('llamacpp', 12, 4, null)));
    seen.active = false;
    await pass(5);
    expect(seen.paths).toEqual(Array(3).fill('/metrics'));
    seen.active = true;
    pages['/metrics'] = new Error('refused');
    await pass(100);
    pages['/metrics'] = LLAMA;
    await pass(1);
    poller.close();
    await pass(5);
    expect(seen.loads).toHaveLength(4);
  });

  test('asks a server without metrics rarely, and still finds those that come late', async () => {
    const pages: Record<string, string | number> = { '/metrics': 501 };
    const { seen } = watch(true, pages);
    await pass(600);
    expect([seen.loads, seen.paths.length < 40]).toEqual([[], true]);
    pages['/prometheus/metrics'] = TRTLLM;
    await pass(60);
    expect(seen.loads).toContainEqual(load('trtllm', 5, 2, null));
  });

  test('takes iteration records only from its own trtllm-serve', async () => {
    const pages = { '/metrics': RECORDS, '/v1/models': '{"data":[{"id":"m","owned_by":"tensorrt_llm"}]}' };
    const [own, foreign] = [watch(true, pages), watch(false, { ...pages, '/prometheus/metrics': TRTLLM })];
    const [bare, loading] = [watch(false, pages), watch(false, { ...pages, '/v1/models': 503 })];
    await pass(30);
    expect(own.seen.loads[0]).toEqual(load('trtllm', 1, 8, null));
    expect(foreign.seen.loads[0]).toEqual(load('trtllm', 5, 2, null));
    expect([foreign, bare, loading].flatMap(({ seen }) => seen.paths)).not.toContain('/metrics');
  });

  test("reads someone else's metrics, but stops at once if they turn out to be records", async () => {
    const [llama, disguised] = [watch(false, { '/metrics': LLAMA }), watch(false, { '/metrics': RECORDS })];
    await pass(30);
    expect([llama.seen.loads.length, disguised.seen.loads]).toEqual([30, []]);
    expect(disguised.seen.paths.filter((path) => path === '/metrics')).toHaveLength(1);
  });

  test('keeps one request open at most, and gives it up at close', async () => {
    const [own, foreign] = [watch(true, { '/metrics': null }), watch(false, { '/metrics': null })];
    await pass(11);
    expect([own.seen.paths, own.seen.aborted, foreign.seen.aborted]).toEqual([['/metrics'], 0, 1]);
    own.poller.close();
    await pass(5);
    expect([own.seen.paths, own.seen.aborted]).toEqual([['/metrics'], 1]);
  });
});
