import { expect, test } from 'vitest';
import { INITIAL_UI, PANE_NAMES } from '../../../src/ui/state/view.js';
import { press, screenOf } from '../driver.js';
import { sampleGpu, sampleView, sampleWorker, sized, times } from '../sample-view.js';

test('the dashboard at 80×24 looks as designed', () => {
  expect(`\n${screenOf(sampleView())}\n`).toMatchInlineSnapshot(`
    "
    qwen-8b  RUNNING   poisson 40/s  gpu-box-3  Qwen/Qwen3-8B       02:14  ETA 02:46
    ■■■■■■■■■■■■■·················   44%   5,362/12,000 ended  2 failed  1 cancelled
    ─ 1 Queue ──── 6,591 queued   47 in flight   5,359 done  2 failed  1 cancelled ─
                   p50      p99 │ last 17 s           oldest in flight
    TTFT       41.2 ms   112 ms │ ▂▅▂▂▂▂▂▂▂▂▂▂▅▂▂▂▂   #5331  w0  2.41 s 241 chunks
    TPOT       8.91 ms  12.4 ms │ ▅▅▅▅▅▅▅▅▅▅▅▅▅▅▅▅▅   #5332  w1  1.21 s 241 chunks
    latency     1.18 s   2.41 s │ ▅▅▅▅▅▅▅▅▅▅▅▅▅▅▅▅▅   #5333  w0  803 ms 241 chunks
    39.8 req/s  5,094 tok/s     │ ▄▄▅▅▅▅▄▄▄▅▅▅▅▄▄▄▅   #5334  w1  603 ms 241 chunks
    ─ 2 GPUs ───────────────────────────────────────────────────────────────────────
      0 H100 80GB ■■■■■■■··╎  71% ▲ 99% ■■■■■■■·╎·· 48.6 ▲68.5 /79.6 GiB  412 W 64°C
      1 H100 80GB ■■■■■■■··╎  71% ▲ 99% ■■■■■■■·╎·· 48.6 ▲68.5 /79.6 GiB  412 W 64°C
    ━ 3 Workers ━━━━━━━━━━━━━━━━━━━━━━━ 2 of 2 up  host CPU  34%  RAM  120/503 GiB ━
    > w0  busy       41822  02:51  GPU 0   24 in flight   2,702 done
      w1  busy       41823  02:51  GPU 1   24 in flight   2,702 done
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

test('the dashboard in a side pane looks as designed', () => {
  expect(`\n${screenOf(sized(40, 16))}\n`).toMatchInlineSnapshot(`
    "
    qwen-8b  RUNNING   poisson 40/s    02:14
    ■■■■■······   44%  2 failed  1 cancelled
    39.8 req/s  5,094 tok/s  47 in flight
    ─ 1 Queue ─────────────── 6,591 queued ─
                   p50      p99 │ last 10 s
    TTFT       41.2 ms   112 ms │ ▂▂▂▂▂▅▂▂▂▂
    TPOT       8.91 ms  12.4 ms │ ▅▅▅▅▅▅▅▅▅▅
    latency     1.18 s   2.41 s │ ▅▅▅▅▅▅▅▅▅▅
    ─ 2 GPUs ───────────────────────────────
      0 ■■■■■■■··╎  71% 48.6 ▲68.5 /79.6 GiB
      1 ■■■■■■■··╎  71% 48.6 ▲68.5 /79.6 GiB
    ━ 3 Workers ━ 2 of 2 up  host CPU  34% ━
    > w0  busy       24 in flight
      w1  busy       24 in flight
    p pause  x kill         q detach  ? help
    "
  `);
});

test.each([
  [30, 22],
  [40, 20],
  [80, 24],
  [200, 50],
])('%i×%i shows every GPU, the selected worker and the one that is down', (columns, rows) => {
  for (const [gpuCount, selected] of [
    [0, 63],
    [1, 0],
    [8, 63],
    [16, 0],
    [16, 31],
  ] as const) {
    const workers = times(64, sampleWorker).with(9, { ...sampleWorker(9), state: 'down' });
    const crowd = { workers, gpus: times(gpuCount, sampleGpu) };
    const screen = screenOf({ ...sized(columns, rows, crowd), ui: { ...INITIAL_UI, selected } });
    expect(screen).toMatch(new RegExp(`1 Queue.*TTFT.*2 GPUs.*3 Workers.*> w${selected} .*w9 down`, 's'));
    expect(screen.match(/ 71%/g) ?? []).toHaveLength(gpuCount);
  }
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

test.each(PANE_NAMES)('--pane %s shows that pane and no other', (pane) => {
  const view = sized(200, 10, {}, { pane });
  expect(
    screenOf(view, 'tab escape')
      .match(/^[━─] \w+/gm)
      ?.join()
      .toLowerCase(),
  ).toBe(`━ ${pane}`);
  expect(press('tab', view).effects).toEqual([expect.stringContaining('without --pane')]);
});
