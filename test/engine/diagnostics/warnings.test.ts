import { expect, test } from 'vitest';
import { parseSettings } from '../../../src/engine/plan/settings.js';
import type { SessionEvent } from '../../../src/engine/protocol/events.js';
import type { GpuProcess } from '../../../src/engine/protocol/gpus.js';
import { type Act, concurrency, play, rate, type Setting } from './story.js';

const slo = (text: string): Setting => ({
  slo: { bounds: parseSettings({ slo: text }, null).slo ?? [], attainment: 0.99, attainment_is_gate: false },
});
const visitor = (own: Partial<GpuProcess> = {}): Act => ({
  gpu: (second) => ({
    processes:
      second < 6 ? [] : [{ pid: 7, user: 'ana', command: 'python t.py', memory_used_mb: 9000, worker: null, ...own }],
  }),
});
const aside = (workers: string[], all = false): SessionEvent => ({ type: 'set-aside', workers, all });
const down = (note: string | null): SessionEvent => ({ type: 'worker', worker: 'w0', change: 'down', note });
const READY: SessionEvent = { type: 'worker', worker: 'w0', change: 'ready', note: null };
const BUSY = { client_busy_percent: 99, client_delay_ms: 40 };
const LATE = { lateMs: 300 };
const JOBS: Setting = { target: 'command' };
const URL: Setting = { command: null, gpus: [[]] };
const capped = (mhz: number): Act => ({
  gpu: (second) => (second === 0 ? {} : { throttle_reasons: ['power'], sm_clock_mhz: mhz }),
});

const stream = (waitMs: number, gapMs: number) => ({
  sent_ms: 0,
  chunk_ms: Float64Array.from({ length: 20 }, (_, chunk) => waitMs + chunk * gapMs),
});

// biome-ignore format: a table
const PROVOKED: [string, string, Act, RegExp, Setting?][] = [
  ['client_lag', 'a busy client at a fixed concurrency', { stats: BUSY }, /overloaded.*10 of 10 seconds.*99% busy and its timers fired 40 ms/s],
  ['client_lag', 'a client kept off the CPU', { stats: { client_delay_ms: 250 } }, /overloaded.*250 ms late/s],
  ['client_lag', 'a busy client under a cap', { load: rate(20, 4), sample: LATE, stats: BUSY }, /overloaded.*200 of 200 requests/s],
  ['client_lag', 'a cap', { load: rate(40, 4), sample: LATE }, /--concurrency held.*300 ms late.*instead of 40/s],
  ['client_lag', 'busy job slots', { load: rate(20), sample: LATE }, /every worker was busy/, JOBS],
  ['client_lag', 'slow connecting', { load: rate(20), sample: { connectMs: 200 } }, /connecting/],
  ['client_lag', 'lateness that a far cap does not explain', { load: rate(20, 500), sample: LATE }, /stalled/],
  ['few_samples', '20 samples', { samples: 20 }, /p99 needs at least 100 requests; this run had 20/],
  ['few_samples', 'a gate on p99.9', {}, /SLO.*ttft.p99.9<1s needs at least 1,000 requests/s, slo('ttft.p99.9<1s')],
  ['few_samples', 'an attainment of few jobs', { samples: 20 }, /attainment of 99%/, { ...JOBS, ...slo('latency<1s') }],
  ['output_length_differs', 'short replies', { sample: { asked_tokens: 64 } }, /200 shorter replies out of 200.*10 tokens, not 64/],
  ['output_length_differs', "short replies by a tokenizer's count", { sample: { asked_tokens: 100, token_source: 'tokenizer' } }, /10 tokens, not 100/],
  ['chunks_buffered', 'a buffering proxy', { sample: stream(400, 0.01) }, /200 of 200 streams/],
  ['chunks_merged', 'late reads', { sample: { ...stream(50, 20), merged_chunks: 2 } }, /400 of [\d,]+ chunks.*first chunk in 0 of 200/],
  ['chunks_merged', 'late first chunks', { sample: (index) => ({ ...stream(50, 20), ...(index < 20 && { merged_chunks: 1, merged_first_chunks: 1 }) }) }, /first chunk in 20 of 200/],
  ['warm_cache', 'cached prompts', { sample: { cached_tokens: 400 } }, /80% of 100,000 input tokens/],
  ['warm_cache', 'short prompts cached whole', { sample: { input_tokens: 20, cached_tokens: 19 } }, /95%/],
  ['warm_cache', 'repeats to a silent server', {}, /may be warm.*75%.*50 rows/s, { cycle_rows: 50 }],
  ['gpu_throttled', 'heat', { gpu: { throttle_reasons: ['thermal'], temperature_c: 88 } }, /GPU 0.*Heat.*10 of 10.*88 °C/s],
  ['gpu_throttled', 'a power cap with fallen clocks', capped(900), /900 MHz from a peak of 1,980/],
  ['gpu_in_use', 'someone who arrives in mid-run', visitor(), /4 of 10 readings showed ana's python t.py \(PID 7/],
  ['worker_absent', 'a restart', { events: [[1, down('restarted')], [4, READY]] }, /1 time \(restarted\) for a total of 3 s/],
  ['paused', 'a pause with nothing in flight', { events: [[1, aside(['w0'], true)], [3, aside([])]] }, /The session was paused or held 1 time for 2 s/],
  ['paused', 'a pause of one worker that lasts', { events: [[4, aside(['w1'])]] }, /w1 was paused or held 1 time for 7 s/],
  ['paused', 'frozen samples', { sample: (index) => ({ disturbed: index < 4 }) }, /leave out 4 completed requests/],
];

test.each(PROVOKED)('%s is given for %s', (code, _, act, message, setting = {}) => {
  const { warnings, live } = play([act], setting);
  expect(warnings).toEqual([{ code, message: expect.stringMatching(message) }]);
  // A stage under way may yet get enough samples.
  expect(live).toEqual(code === 'few_samples' ? [] : warnings);
});

// biome-ignore format: a table
const CLEAN: [string, Act, Setting?][] = [
  ['200 samples', {}],
  ['a rate that was kept', { load: rate(20, 4), sample: { lateMs: 20 } }],
  ['a hiccup of the machine', { load: rate(20), sample: (index) => (index < 5 ? LATE : {}), stats: (second) => (second < 2 ? BUSY : {}) }],
  ['the wait of a burst', { load: { mode: 'burst', concurrency: 4 }, sample: LATE }],
  ['a few jobs', { samples: 5 }, JOBS],
  ['a gate on p99 of 100 samples', { samples: 100 }, slo('ttft.p99<1s,ttft<2s')],
  ['a gate on p99.9 of many gaps', {}, slo('itl.p99.9<1s')],
  ['replies of the length asked for', { sample: { asked_tokens: 10 } }],
  ["a tokenizer's miscount", { sample: { asked_tokens: 100, output_tokens: 85, token_source: 'tokenizer' } }],
  ['fewer chunks than tokens asked for', { sample: { asked_tokens: 100, token_source: 'chunks' } }],
  ['a few merged chunks', { sample: (index) => ({ ...stream(50, 20), merged_chunks: Number(index < 20) }) }],
  ['a very fast server', { sample: stream(5, 0.01) }],
  ['fast chunks after a long prompt', { sample: stream(9000, 1) }],
  ['a few bunched replies', { sample: (index) => stream(400, index % 10 === 0 ? 0 : 20) }],
  ["a chat template's cached tokens", { sample: { input_tokens: 40, cached_tokens: 30 } }],
  ['a shared prefix that was asked for', { sample: { cached_tokens: 400 } }, { shares_prefixes: true }],
  ['repeats that the server did not cache', { sample: { cached_tokens: 0 } }, { cycle_rows: 50 }],
  ['a busy card at its power cap', capped(1700)],
  ['a moment of heat', { gpu: (second) => ({ throttle_reasons: second === 3 ? ['thermal'] : [] }) }],
  ["another card's heat", { gpu: { gpu_id: 1, throttle_reasons: ['thermal'] } }],
  ["someone on this host's GPU, with --url", visitor(), URL],
  ["a worker's own process", visitor({ worker: 'w0' })],
  ['a process that cannot be attributed', visitor({ user: null, command: null })],
  ['a display server', visitor({ command: 'Xorg' })],
  ['a worker that ends with the session', { events: [[9, down(null)]] }],
];

test.each(CLEAN)('there is no warning for %s', (_, act, setting = {}) => {
  const { warnings, live } = play([act], setting);
  expect([warnings, live]).toEqual([[], []]);
});

test('one warning tells of the worst stage and names the others, under a first line that does not change', () => {
  const acts = [{}, { stats: (second: number) => (second < 5 ? BUSY : {}) }, { load: concurrency(64), stats: BUSY }];
  const [early, late] = [play(acts.slice(0, 2)).live, play(acts).warnings];
  expect(late).toEqual([
    { code: 'client_lag', message: expect.stringMatching(/In stage 2 \(concurrency 64\).*also happened in stage 1\./) },
  ]);
  expect(early[0]?.message.split('\n')[0]).toBe(late[0]?.message.split('\n')[0]);
});

test('samples are counted by stage where the loads differ, and together where they do not', () => {
  expect(play([{ samples: 60 }, { samples: 60 }]).warnings).toEqual([]);
  expect(play([{ samples: 60 }, { samples: 60, load: concurrency(8) }]).live[0]?.message).toContain('In stage 0');
});

test("what was seen on a GPU replaces the start's warning of it, and work behind a daemon is not taken for an outside process", () => {
  const feared = [0, 1].map((id) => ({ code: 'gpu_in_use', gpu: id, message: `GPU ${id} is in use.` }));
  expect(play([visitor()], {}, feared).warnings.map(({ message }) => message.split('\n')[0])).toEqual([
    'GPU 1 is in use.',
    'GPU 0 was shared with a process outside this session.',
  ]);
  const delegated = [{ code: 'delegated_command', message: 'It goes through docker.' }];
  expect(play([visitor()], {}, delegated).warnings).toEqual(delegated);
});

test('a stored warning that names no GPU is replaced only if every GPU of the workers was seen shared', () => {
  const stored = { code: 'gpu_in_use', message: 'A GPU is in use.' };
  expect(play([visitor()], {}, [stored]).warnings).not.toContain(stored);
  expect(play([visitor()], { gpus: [[0], [1]] }, [stored]).warnings).toContain(stored);
});
