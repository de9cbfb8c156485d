import { expect, test } from 'vitest';
import { type Act, concurrency, play, rate, type Setting } from './story.js';

const BUSY = { client_busy_percent: 99 };
const QUEUE = { waiting: 12 };
const FLAT_OUT = { util_percent: 99, power_w: 690 };
const BATCHED: Act = { load: concurrency(64), samples: 640, latencyMs: 1000, gpu: FLAT_OUT };
const URL: Setting = { command: null, gpus: [[]] };

// biome-ignore format: a table
const CLEAR: [string, Act, RegExp, Setting?][] = [
  ['client', { stats: BUSY }, /client was the bottleneck: for 10 of 10 seconds benchtop was 99% busy/],
  ['server_queue', { server: QUEUE }, /all 4 slots were busy and 12 requests waited on average/],
  ['kv_cache', { server: { ...QUEUE, kv_cache_percent: 98 } }, /98% full while 12 requests waited/],
  ['gpu', BATCHED, /GPU 0 was 99% busy, and near its power limit.*\. Add GPUs, or try a quantized/],
  ['gpu', { gpu: { util_percent: 95 } }, /GPU 0 was 95% busy\. Add GPUs to run more at once\.$/, { target: 'command' }],
  ['too_little_load', { load: rate(20), gpu: FLAT_OUT }, /20 requests\/s were sent and 20 completed, with no backlog\. Try a higher load\.$/],
];

test.each(CLEAR)('the verdict is %s', (kind, act, message, setting = {}) => {
  const { bottleneck, stages } = play([act], setting);
  expect(bottleneck).toEqual({ kind, message: expect.stringMatching(message) });
  expect(stages[0]?.bottleneck).toEqual(bottleneck);
});

// biome-ignore format: a table
const UNCLEAR: [string, Act, Setting?][] = [
  ['nothing stands out', { server: {} }],
  ['the client was busy half the time', { stats: (second) => (second % 2 ? BUSY : {}) }],
  ['a busy client kept its rate', { load: rate(20), stats: BUSY }],
  ['both the client and the queue were full', { stats: BUSY, server: QUEUE }],
  ['the queue came and went', { server: (second) => (second % 2 ? QUEUE : {}) }],
  ['a few waited beside a large batch', { server: { waiting: 2, running: 200 } }],
  ['one server of two had a queue', { server: QUEUE }, { gpus: [[0], [1]] }],
  ['the cache was full and nothing waited', { server: { kv_cache_percent: 99 } }],
  ['a few requests kept the GPU busy', { gpu: FLAT_OUT }],
  ["this host's GPU was busy, with --url", BATCHED, URL],
  ['a backlog built up under a rate', { load: rate(20), sample: (index) => ({ slowerMs: 2 * index }) }],
  ['a cap held the rate back', { load: rate(20, 4), sample: { lateMs: 300 } }],
  ['many samples failed', { server: QUEUE, sample: (index) => (index % 2 ? { status: 'failed' } : {}) }],
  ['a worker was paused', { server: QUEUE, events: [[1, { type: 'set-aside', workers: ['w1'], all: false }]] }],
];

test.each(UNCLEAR)('there is no verdict when %s', (_, act, setting = {}) => {
  expect(play([act], setting).bottleneck).toBeNull();
});

/** Over concurrency 1, 2, 4 and so on, with the latency that follows from each throughput. */
function sweep(perSecond: number[], more: (level: number) => Act = () => ({})) {
  return play(
    perSecond.map((each, index) => {
      const level = 2 ** index;
      return { load: concurrency(level), samples: each * 10, latencyMs: (1000 * level) / each, ...more(level) };
    }),
  );
}

const fourSlots = (level: number): Act => ({
  server: { running: Math.min(4, level), waiting: Math.max(0, level - 4) },
});

test('a sweep names its knee and what limits it there, and judges each stage', () => {
  const { bottleneck, stages } = sweep([10, 20, 40, 41, 40], fourSlots);
  expect(bottleneck?.message).toBe(
    'The knee is at concurrency 4, with 400 tokens/s; concurrency 16 gave 400 tokens/s at 4 times the latency. ' +
      "At that load, the server's queue was the bottleneck: all 4 slots were busy and 12 requests waited on average. " +
      "Raise vLLM's --max-num-seqs.",
  );
  const kinds = stages.map((stage) => stage.bottleneck?.kind);
  expect(kinds).toEqual(['too_little_load', 'too_little_load', undefined, 'server_queue', 'server_queue']);
});

test("noise does not move the knee past a server's slots", () => {
  expect(sweep([10, 20, 30, 50, 35], fourSlots).bottleneck?.message).toContain('knee is at concurrency 4,');
});

test('past the knee a busy GPU is the limit, unless the server may have had a queue', () => {
  const gpu = { util_percent: 98 };
  expect(sweep([10, 20, 21], () => ({ gpu, server: {} })).bottleneck).toMatchObject({ kind: 'gpu' });
  expect(sweep([10, 20, 21], () => ({ gpu })).bottleneck).toEqual({
    kind: null,
    message:
      'The knee is at concurrency 2, with 200 tokens/s; concurrency 4 gave 210 tokens/s at 1.9 times the latency. ' +
      'More load only adds latency, so add workers to serve more. ' +
      'If the server can publish its metrics, turn them on to find the cause.',
  });
});

test('a sweep without a knee had too little load only if latency stayed flat', () => {
  expect(sweep([10, 20, 39]).bottleneck).toMatchObject({ kind: 'too_little_load' });
  expect(sweep([10, 20, 28]).bottleneck).toBeNull();
});

test('a knee at the lowest load that was tried may lie below it', () => {
  const acts = [8, 16].map((level) => ({ load: concurrency(level), samples: 100, latencyMs: 100 * level }));
  expect(play(acts).bottleneck?.message).toMatch(/^The knee is at or below concurrency 8,/);
});

test('a stage that was cut off in its first round does not place the knee', () => {
  const cut: Act = { samples: 8, sample: (index) => (index < 5 ? {} : { status: 'cancelled' }), latencyMs: 900 };
  expect(sweep([10, 20, 39, 1], (level) => (level === 8 ? cut : {})).bottleneck?.kind).toBe('too_little_load');
});

test('failures at a higher load may hide the knee, so none is denied', () => {
  const failing: Act = { sample: (index) => (index % 2 ? { status: 'failed' } : {}) };
  expect(sweep([10, 20, 39, 40], (level) => (level === 8 ? failing : {})).bottleneck).toBeNull();
});
