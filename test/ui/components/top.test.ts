import { expect, test } from 'vitest';
import { renderTopPage } from '../../../src/ui/apps/top.js';
import type { MachineView } from '../../../src/ui/state/machine.js';
import { COLOUR } from '../render.js';
import { SESSION, sampleMachine, sampleTop, topScreenOf } from '../sample-machine.js';
import { sampleGpu, sampleProcess, sampleSnapshot, times } from '../sample-view.js';

const screenOf = (changes: Partial<MachineView>, columns = 80, rows = 14, keys = '') =>
  `\n${topScreenOf(sampleTop(changes, columns, rows), keys)}\n`;

test('top at 80 columns looks as designed', () => {
  expect(screenOf({})).toMatchInlineSnapshot(`
    "
    gpu-box-3                                             CPU  34%  RAM  120/503 GiB
    ━ Sessions ━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━━ 1 live ━
    > qwen-8b-7f3a  RUNNING  ■■■■····   44%  ETA 02:46  2 failed  GPU 0,1  for 02:14
    ─ GPUs ──────────────────────────────────────────────── GPU 1 throttled: power ─
      0 H100 80GB ▅▁▁▂▂▃▃▃▄▄▅  71% ▲ 99% ■■■■■■··╎· 48.6 ▲68.5 /79.6 GiB  412 W 64°C
      1 H100 80GB ▅▁▁▂▂▃▃▃▄▄▅  71% ▲ 99% ■■■■■■··╎· 48.6 ▲68.5 /79.6 GiB  412 W 64°C
    ─ Processes: 3 ───────────────────────────────────── me 56.1 GiB  ana 12.0 GiB ─
      GPU     PID user  GiB  CPU  RAM    age owner           command
        0   41822 me   36.1  50% 1.00  1m30s qwen-8b-7f3a w0 vllm serve
        0     977 ana  12.0 310% 2.00  2h00m someone else's  python train.py
        1    5100 me   20.0  99% 8.00 10m00s yours           python tune.py --name …

    s sort  / filter  u yours  ↑↓ select  tab next  enter attach      q quit  ? help
    "
  `);
});

test('top in a side pane looks as designed', () => {
  expect(screenOf({}, 40)).toMatchInlineSnapshot(`
    "
    gpu-box-3     CPU  34%  RAM  120/503 GiB
    ━ Sessions ━━━━━━━━━━━━━━━━━━━━ 1 live ━
    > qwen-8b-7f3a RUNNING  44% 2 failed
    ─ GPUs ──────── GPU 1 throttled: power ─
      0 ▁▁▂▂▃▃▃▄▄▅  71% 48.6 ▲68.5 /79.6 GiB
      1 ▁▁▂▂▃▃▃▄▄▅  71% 48.6 ▲68.5 /79.6 GiB
    ─ Processes: 3 ─────────── me 56.1 GiB ─
      GPU   PID user  GiB command
        0 41822 me   36.1 qwen-8b-7f… w0
        0   977 ana  12.0 python train.py
        1  5100 me   20.0 python tune.py --…

    s sort  enter attach      q quit  ? help
    "
  `);
});

test("a large terminal has each GPU's history as a chart, and a short one has it beside the load", () => {
  expect(screenOf({}, 200, 50)).toMatch(
    / 1 +H100.*■.*71% +peak +99%.*412 +\/700 W +64°C\n.*History.*\nGPU 0 +GPU 1\n[\s\S]*⣿/,
  );
  expect(screenOf({}, 200)).toMatch(/ 1 +H100.*[▁-█]{60} +71%/);
  const history = new Map([[0, { util_percent: [0, 100], memory_used_mb: [] }]]);
  expect(screenOf({ history })).toMatch(/▁▆ +71%/);
});

test.each([
  [40, 24],
  [80, 24],
  [200, 50],
])('%i×%i shows 16 GPUs, and scrolls to the last of 480 processes', (columns, rows) => {
  const gpus = times(16, (id) => ({
    ...sampleGpu(id),
    processes: times(30, (index) => sampleProcess(id * 30 + index, { command: `job${id * 30 + index}` })),
  }));
  const screen = screenOf({ gpus }, columns, rows);
  expect(screen).toMatch(/ 15 .*71%.*Processes: 480 ─+ (1–\d+ of 480|\d+ more|\+\d+)/s);
  expect(screen.match(/ 71%/g)).toHaveLength(16);
  if (columns >= 80) expect(screen).toContain('ana 5,760 GiB');
  expect(screenOf({ gpus }, columns, rows, 'G')).toMatch(/\n> .*job479\n/);
});

const withProcesses = (processes: MachineView['gpus'][0]['processes']) => ({ gpus: [{ ...sampleGpu(0), processes }] });

test.each<[Partial<MachineView>, RegExp]>([
  [{ gpus: [], sampler: { state: 'unavailable', reason: 'no driver' } }, /RUNNING[\s\S]*No GPU readings: no driver/],
  [{ ...withProcesses(null), sampler: { state: 'stale', reason: 'it hangs' } }, /stale: it hangs[\s\S]*Unknown while/],
  [withProcesses(null), /The driver does not say what runs on GPU 0/],
  [
    { ...withProcesses(null), sampler: { state: 'ok', unreadable: [0] } },
    /GPUs.*0 cannot be read[\s\S]*there is unknown/,
  ],
  [{ ...withProcesses([sampleProcess(9, { user: null, command: null })]), inContainer: false }, /have ended/],
  [
    {
      sessionTags: new Map([[41_822, 7]]),
      sessions: [{ snapshot: sampleSnapshot({ gpus: [] }), answering: true, sessionTag: 7 }],
    },
    /41822 .* qwen-8b-7f3a +vllm/,
  ],
  [
    { gpus: [{ ...sampleGpu(0), throttle_reasons: ['thermal'] }, ...sampleMachine().gpus.slice(1)] },
    /0 throttled: thermal +GPU 1 throttled: power/,
  ],
  [withProcesses([]), /No process is on a GPU/],
  [withProcesses([sampleProcess(9, { user: null, command: null })]), /in a container[\s\S]* 9 +12.0 +unknown +–/],
  [withProcesses([sampleProcess(8), sampleProcess(9, { memory_used_mb: null })]), /Processes.* ana – GiB/],
  [{ hostUse: null, sessions: [] }, /no live session.*CPU +– +RAM +–/],
  [{ sessions: [{ snapshot: SESSION, answering: false }] }, /NO ANSWER(?!.*ETA)/],
  [{ sessions: [{ snapshot: { ...SESSION, simulated: true }, answering: true }] }, /RUNNING +SIMULATED/],
])('says what state things are in: %#', (changes, expected) => {
  expect(screenOf(changes)).toMatch(expected);
});

test('a printed reading has every process, and neither a cursor nor a footer', () => {
  const processes = times(40, (pid) => sampleProcess(pid, { command: `job${pid}` }));
  const page = renderTopPage(sampleMachine(withProcesses(processes)), 80, { ...COLOUR, colour: false });
  expect(page).toMatch(/gpu-box-3.*Sessions.*GPUs.*Processes: 40.*job0\n.*job39$/s);
  expect(page).not.toMatch(/^>/m);
});
