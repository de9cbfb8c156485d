import { expect, test } from 'vitest';
import type { Snapshot } from '../../src/engine/protocol/snapshot.js';
import { INITIAL_UI, initialUi, PANE_NAMES, type View } from '../../src/ui/state/view.js';
import { press, rowsOf, screenOf } from './driver.js';
import { sampleGpu, sampleProcess, sampleSnapshot, sampleView, sampleWorker, times } from './sample-view.js';

const sized = (columns: number, rows: number, changes: Partial<Snapshot> = {}, view: Partial<View> = {}): View =>
  sampleView({ size: { columns, rows }, snapshot: sampleSnapshot(changes), ...view });

test('80×24', () => {
  expect(`\n${screenOf(sampleView())}\n`).toMatchInlineSnapshot(`
    "
    qwen-8b  RUNNING   poisson 40/s  gpu-box-3  Qwen/Qwen3-8B       02:14  ETA 02:46
    █████████████▌░░░░░░░░░░░░░░░░  44%   5,362/12,000 ended   2 failed  1 cancelled
    ─ 1 Queue ──── 6,591 queued   47 in flight   5,359 done  2 failed  1 cancelled ─
                   p50      p99 last 18 s           oldest in flight
    TTFT       41.2 ms   112 ms ▂▂▅▂▂▂▂▂▂▂▂▂▂▅▂▂▂▂  #5331   w0   2.41 s   241 chunks
    TPOT       8.91 ms  12.4 ms ▅▅▅▅▅▅▅▅▅▅▅▅▅▅▅▅▅▅  #5332   w1   1.21 s   241 chunks
    latency     1.18 s   2.41 s ▅▅▅▅▅▅▅▅▅▅▅▅▅▅▅▅▅▅  #5333   w0   803 ms   241 chunks
    39.8 req/s  5,094 tok/s     ▄▄▄▅▅▅▅▄▄▄▅▅▅▅▄▄▄▅  #5334   w1   603 ms   241 chunks
    ─ 2 GPUs ───────────────────────────────────────────────────────────────────────
      0 H100 80GB   ██████▌░╎  71% ▲ 99%  █████▌░╎░ 48.6 ▲68.5 /79.6 GiB  412 W 64°C
      1 H100 80GB   ██████▌░╎  71% ▲ 99%  █████▌░╎░ 48.6 ▲68.5 /79.6 GiB  412 W 64°C
    ━ 3 Workers ━━━━━━━━━━━━━━━━━━━━━━━ 2 of 2 up  host CPU  34%  RAM  120/503 GiB ━
    > w0  busy       41822   02:51  GPU 0   24 in flight   2,702 done
      w1  busy       41823   02:51  GPU 1   24 in flight   2,702 done
    ─ 4 Log: w0 ──────────────────────────────────────────────────────── following ─
     batch 93
     batch 94
     batch 95
     batch 96
     batch 97
     batch 98
     batch 99
    p pause  r resume  x kill  P/R/X all  enter details  5 charts   q detach  ? help
    "
  `);
});

test('the side pane', () => {
  expect(`\n${screenOf(sized(40, 16))}\n`).toMatchInlineSnapshot(`
    "
    qwen-8b  RUNNING   poisson 40/s    02:14
    █████░░░░░░  44%   2 failed  1 cancelled
    39.8/s  5,094 tok/s  47 in flight
    ─ 1 Queue ── 6,591 queued   5,359 done ─
                 p50      p99 last 14 s
    TTFT     41.2 ms   112 ms ▂▂▂▂▂▂▂▂▂▅▂▂▂▂
    TPOT     8.91 ms  12.4 ms ▅▅▅▅▅▅▅▅▅▅▅▅▅▅
    latency   1.18 s   2.41 s ▅▅▅▅▅▅▅▅▅▅▅▅▅▅
    ─ 2 GPUs ───────────────────────────────
      0 ███████░░╎  71% 48.6 ▲68.5 /79.6 GiB
      1 ███████░░╎  71% 48.6 ▲68.5 /79.6 GiB
    ━ 3 Workers ━━━━━━━━━━━━━━━━ 2 of 2 up ━
    > w0  busy      24 in flight
      w1  busy      24 in flight
    tab next                q detach  ? help
    "
  `);
});

test.each([
  [30, 22],
  [40, 20],
  [80, 24],
  [200, 50],
])('%i×%i shows every GPU, the selected worker and the one that is down', (columns, rows) => {
  for (const gpuCount of [0, 1, 8, 16]) {
    for (const selected of [0, 31, 63]) {
      const workers = times(64, sampleWorker).with(9, { ...sampleWorker(9), state: 'down' });
      const crowd = { workers, gpus: times(gpuCount, sampleGpu) };
      const screen = screenOf(sized(columns, rows, crowd, { ui: { ...INITIAL_UI, selected } }));
      expect(screen).toMatch(new RegExp(`1 Queue.*TTFT.*2 GPUs.*3 Workers.*> w${selected} .*w9 down`, 's'));
      expect(screen.match(/ 71%/g) ?? []).toHaveLength(gpuCount);
    }
  }
});

test('the wide layout draws the charts on one axis, where a pause is a gap between its marks', () => {
  const rows = screenOf(sized(200, 50)).split('\n');
  expect(rows.join('\n')).toMatch(
    /Throughput +5,094 tok\/s.*Latency +1.18 s.*GPU load.*88% mean.*86% idlest.*GPU memory/s,
  );
  const marks = rows.find((row) => row.includes('▲pause')) ?? '';
  expect(marks).toMatch(/▲pause +▲resume +▲w1 died +▲restart w1/);
  const [pause, resume] = [marks.indexOf('▲pause'), marks.indexOf('▲resume')];
  expect(rows.find((row) => row.includes('└──'))?.slice(pause - 2, pause + 3)).toBe('01:00');
  const floors = rows.filter((row) => row.includes(' 0┤'));
  expect(floors.length).toBeGreaterThanOrEqual(4);
  for (const row of floors) expect(row.slice(pause - 2, resume + 3)).toMatch(/^⣿\S+ {4,}\S+⣿$/);
});

test('the charts are a key away at 80×24, and can be read at any time', () => {
  expect(screenOf(sampleView())).not.toContain('Throughput');
  expect(screenOf(sampleView(), '5')).toMatch(/1–4 of 8.*Throughput.*Latency.*GPU load.*GPU memory.*w1 died/s);
  expect(screenOf(sampleView(), '5 G')).toMatch(/TTFT.*4 waiting in the servers.*KV cache +62%.*TPOT/s);
  const earlier = `5 ${times(28, () => 'left').join(' ')}`;
  expect(screenOf(sampleView(), earlier)).toMatch(/at 01:41 +w1 died: Tell me.*Throughput +2,547 tok\/s/s);
  expect(screenOf(sampleView(), `${earlier} f`)).toContain('5,094 tok/s');
});

test('a notice moves nothing above it', () => {
  for (const view of [sampleView(), sized(200, 50)]) {
    const before = screenOf(view).split('\n');
    const after = screenOf({ ...view, notice: { tone: 'pending', text: 'pausing w0…' } }).split('\n');
    const logRow = before.findIndex((row) => row.includes('4 Log'));
    expect(after.slice(0, logRow + 1)).toEqual(before.slice(0, logRow + 1));
    expect(after.slice(-3, -1)).toEqual([expect.stringContaining('batch 99'), 'pausing w0…']);
  }
});

const unknownGpu = { ...sampleGpu(0), util_percent: null, peak_util_percent: null, memory_used_mb: null };
const withProcess = (id: number, changes: Parameters<typeof sampleProcess>[1]) => ({
  ...sampleGpu(id),
  processes: [sampleProcess(7, changes)],
});

test.each<[Partial<Snapshot>, RegExp]>([
  [{ gpus: [], sampler: { state: 'loading' } }, /Reading the GPUs…/],
  [{ gpus: [], sampler: { state: 'unavailable', reason: 'no driver' } }, /No GPU readings: no driver/],
  [{ sampler: { state: 'stale', reason: 'NVML hangs' } }, /GPUs.*stale: NVML hangs/],
  [{ gpus: [unknownGpu] }, /H100 80GB +– ▲ +– +– ▲68.5/],
  [{ simulated: true, gpus: [{ ...sampleGpu(0), simulated: true }] }, /SIMULATED[\s\S]*GPUs.*simulated/],
  [{ workers: [{ ...sampleWorker(0), remote: true, log: null }] }, /> w0 +busy +127.0.0.1:8000/],
  [
    { workers: [{ ...sampleWorker(0), state: 'down', note: 'exit code 1' }] },
    /1 down.*0 of 1 up.*> w0 +down.*exit code 1/s,
  ],
  [{ gpus: [{ ...sampleGpu(0), power_w: null, temperature_c: null }] }, /GiB +– W +–\n/],
  [{ gpus: [sampleGpu(0), { ...sampleGpu(1), throttle_reasons: ['thermal'] }] }, /GPUs.* 1 throttled: thermal/],
  [{ gpus: [withProcess(0, {}), withProcess(5, { user: 'bo' })] }, /shared with ana on 0 +someone else: bo on 5/],
  [{ gpus: [withProcess(0, { worker: 'w0' })] }, /2 GPUs ─+\n/],
  [{ gpus: [withProcess(0, { user: null, command: null })] }, /2 GPUs ─+ some owners unknown/],
  [{ last_error: { kind: 'http_500', message: 'out of memory' } }, /last error http_500: out of memory/],
  [{ warnings: [{ code: 'client_lag', message: 'The client lags.' }] }, /1 warning .*warning The client lags./s],
  [{ warmup: { issued: 12, planned: 50 } }, /WARM-UP.*\n.*warm-up +12\/50 sent/],
  [
    { target: 'command', elapsed_s: 535_900 },
    /36.0 jobs\/h .*duration p50 1.18 s.*#5362 +w0 +2.41 s +Tell me.*> w0 .*job 5331/s,
  ],
])('says what state things are in: %#', (changes, expected) => {
  expect(screenOf(sized(80, 24, changes))).toMatch(expected);
});

test('every word of every warning can be read', () => {
  const warnings = times(12, (index) => ({ code: 'client_lag', message: `${'word '.repeat(30)}end${index}.` }));
  const view = sized(80, 24, { warnings });
  const read = times(8, (pages) => screenOf(view, `6${' page-down'.repeat(pages)}`)).join('\n');
  for (const index of warnings.keys()) expect(read).toContain(`end${index}.`);
});

test("a server's own load stands beside the client's count, and the worker's use follows as room allows", () => {
  const server = { waiting: 4, running: 20, kv_cache_percent: 62, source: 'vllm' } as const;
  const use = { cpu_percent: 135, memory_rss_mb: 4300, gpu_memory_mb: 49_000 };
  const workers = [
    { ...sampleWorker(0), ...use, server },
    { ...sampleWorker(1), failed: 2 },
  ];
  const at = (columns: number, keys = '') => screenOf(sized(columns, 24, { workers }), keys);
  expect(at(40)).toMatch(/w0 +busy +24 in flight +62% KV/);
  expect(at(80)).toMatch(
    /24 in flight +4 waiting +62% KV +2,702 done\n.*24 in flight +– waiting +– KV +2,702 done +2 failed/,
  );
  expect(at(200, 'z')).toMatch(/20 running +62% KV +2,702 done +135% CPU +4.20 GiB RAM +47.9 GiB on GPU/);
});

test('Enter on a worker or a GPU tells the rest', () => {
  const gpus = [
    { ...sampleGpu(0), processes: [sampleProcess(7), sampleProcess(8, { worker: 'w0', memory_used_mb: 20_480 })] },
  ];
  const view = sized(100, 40, { gpus, workers: [{ ...sampleWorker(0), restarts: 1, metrics: { loss: -1.9 } }] });
  expect(screenOf(view, 'enter')).toMatch(
    /shared with ana on 0.*vllm serve.*101 ├ Tell.*102 │ └ Tell.*103 └ Tell.*1 restart.*at 01:40 SIGKILL.*loss +-1.9\n +2┤.*-1.9┤/s,
  );
  expect(screenOf(view, '2 enter')).toMatch(
    /given to w0.*w0 +20.0 +8 .*someone else +12.0 +7 +ana +python train.py.*GPU load/s,
  );
});

test('a question that fails says so in its pane', () => {
  const { view } = press('5');
  const history = view.answers.history && { ...view.answers.history, answer: undefined, failure: 'The disk is gone.' };
  expect(rowsOf({ ...view, answers: { history } }).join('\n')).toContain('Cannot read the history: The disk is gone.');
});

test.each(PANE_NAMES)('--pane %s shows that pane and no other', (pane) => {
  const options = { readOnly: false, quitCancels: false, pane, browse: false };
  const view = sized(200, 10, {}, { options, ui: initialUi(options) });
  expect(
    screenOf(view, 'tab escape')
      .match(/^[━─] \w+/gm)
      ?.join()
      .toLowerCase(),
  ).toBe(`━ ${pane}`);
  expect(press('tab', view).effects).toEqual([expect.stringContaining('without --pane')]);
});
