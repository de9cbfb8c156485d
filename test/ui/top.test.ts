import fc from 'fast-check';
import stringWidth from 'string-width';
import { expect, test } from 'vitest';
import type { Snapshot } from '../../src/engine/protocol/snapshot.js';
import { tmuxLine } from '../../src/ui/cli/output/tmux-line.js';
import type { MachineView } from '../../src/ui/state/machine.js';
import { Painter } from '../../src/ui/terminal/painter.js';
import { topFrame } from '../../src/ui/top/frame.js';
import { paint } from '../../src/ui/widgets/line.js';
import { awkwardText, sampleGpu, sampleProcess, sampleSnapshot, sampleWorker, times } from './sample-view.js';

const ours = sampleProcess(41_822, { user: 'me', command: 'vllm serve', memory_used_mb: 37_000 });
const session = sampleSnapshot({ gpus: [{ ...sampleGpu(0), processes: [{ ...ours, worker: 'w0' }] }] });
const box: MachineView = {
  host: 'gpu-box-3',
  hostUse: session.host_use,
  sampler: { state: 'ok' },
  gpus: [
    { ...sampleGpu(0), processes: [sampleProcess(977), ours] },
    { ...sampleGpu(1), throttle_reasons: ['power'] },
  ],
  sessionTags: new Map(),
  processes: new Map(),
  inContainer: true,
  history: new Map(
    times(2, (id) => [id, { util_percent: times(60, (second) => (second % 10) * 8), memory_used_mb: [] }]),
  ),
  sessions: [{ snapshot: session, answering: true }],
};

function rowsOf(changes: Partial<MachineView>, columns = 80, rows = 24, first = 0, colour = false) {
  return topFrame({ ...box, ...changes }, { columns, rows }, first).lines.map((line) =>
    paint(line, columns, { colour, ascii: false, theme: 'dark' }),
  );
}

const screenOf = (...args: Parameters<typeof rowsOf>) =>
  `\n${rowsOf(...args)
    .map((row) => row.trimEnd())
    .join('\n')}\n`;

test('80 columns', () => {
  expect(screenOf({}, 80, 12)).toMatchInlineSnapshot(`
    "
    gpu-box-3                                             CPU  34%  RAM  120/503 GiB
    ─ Sessions ──────────────────────────────────────────────────────────── 1 live ─
    qwen-8b-7f3a  RUNNING    ███▌░░░░  44%  ETA 02:46  2 failed  GPU 0,1
    ─ GPUs ──────────────────────────────────────────────────── 1 throttled: power ─
     0 H100 80GB  ▁▂▂▃▃▄▄▅▅▆  71% ▲ 99%  ██████░░╎░ 48.6 ▲68.5 /79.6 GiB  412 W 64°C
     1 H100 80GB  ▁▂▂▃▃▄▄▅▅▆  71% ▲ 99%  ██████░░╎░ 48.6 ▲68.5 /79.6 GiB  412 W 64°C
    ─ Processes: 2 ───────────────────────────────────── me 36.1 GiB  ana 12.0 GiB ─
    GPU     PID  user         GiB  whose             command
     0    41822  me          36.1  qwen-8b-7f3a w0   vllm serve
     0      977  ana         12.0  someone else's    python train.py
                                                                              q quit
    "
  `);
});

test('a side pane', () => {
  expect(screenOf({}, 40, 18)).toMatchInlineSnapshot(`
    "
    gpu-box-3     CPU  34%  RAM  120/503 GiB
    ─ Sessions ──────────────────── 1 live ─
    qwen-8b-7f3a  RUNNING
    ███▌░░░░  44%  ETA 02:46  2 failed
    ─ GPUs ──────────── 1 throttled: power ─
     0 ████████░░╎  71% 48.6 ▲68.5 /79.6 GiB
       ▆▁▂▂▃▃▄▄▅▅▆  H100 80GB     412 W 64°C
     1 ████████░░╎  71% 48.6 ▲68.5 /79.6 GiB
       ▆▁▂▂▃▃▄▄▅▅▆  H100 80GB     412 W 64°C
    ─ Processes: 2 ─────────── me 36.1 GiB ─
     0 me       36.1 GiB qwen-8b-7f3a w0
     0 ana      12.0 GiB python train.py




                                      q quit
    "
  `);
});

test('a wide terminal has a minute of history beside the bars', () => {
  expect(screenOf({}, 200, 50)).toMatch(/ 1 H100.*█.*71% peak +99%.*412 \/ 700 W +64°C throttled: power +[▁-█]{60}\n/);
});

test('at any size and with any text, a frame fills all rows but one, fits, and holds only its own colours', () => {
  const shapes = fc.tuple(fc.integer({ min: 1, max: 220 }), fc.integer({ min: 1, max: 60 }), fc.nat(16), fc.nat(400));
  const property = fc.property(shapes, awkwardText, ([columns, rows, gpuCount, first], text) => {
    const processes = times(25, (pid) =>
      sampleProcess(pid, { user: text, command: text, worker: pid % 2 ? 'w0' : null }),
    );
    const gpus = times(gpuCount, (id) => ({ ...sampleGpu(id), name: text, processes }));
    const sessions = [{ snapshot: sampleSnapshot({ session: text, gpus }), answering: true }];
    const drawn = rowsOf({ host: text, gpus, sessions }, columns, rows, first, true);
    expect(drawn).toHaveLength(rows - 1);
    expect(Math.max(0, ...drawn.map((row) => stringWidth(row)))).toBeLessThanOrEqual(columns);
    expect(drawn.join('').replace(/\p{Cc}\[\d+m/gu, '')).not.toMatch(/[\p{Cc}\p{Bidi_Control}]/u);
  });
  fc.assert(property, { seed: 4, numRuns: 60 });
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
  expect(screenOf({ gpus }, columns, rows)).toMatch(/\n15 .*71%.*\n.*Processes: 480.*ana 5,760 GiB[\s\S]*↑↓ 1–/);
  expect(screenOf({ gpus }, columns, rows, 1000)).toMatch(/job479\n↑↓/);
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
      sessions: [{ snapshot: sampleSnapshot({ gpus: [] }), answering: true, family: 7 }],
    },
    /41822 .* qwen-8b-7f3a +vllm/,
  ],
  [
    { gpus: [{ ...sampleGpu(0), throttle_reasons: ['thermal'] }, ...box.gpus.slice(1)] },
    /0 throttled: thermal +1 throttled: power/,
  ],
  [{ history: new Map([[0, { util_percent: [0, 100], memory_used_mb: [] }]]) }, /▁█ +71%/],
  [withProcesses([]), /No process is on a GPU/],
  [withProcesses([sampleProcess(9, { user: null, command: null })]), /in a container[\s\S]* 9 +– +12.0 +unknown +–/],
  [withProcesses([sampleProcess(8), sampleProcess(9, { memory_used_mb: null })]), /Processes.* ana – GiB/],
  [{ hostUse: null, sessions: [] }, /CPU +– +RAM +–.*\n.*none live/],
  [{ sessions: [{ snapshot: session, answering: false }] }, /NO ANSWER.*ETA +–/],
  [{ sessions: [{ snapshot: { ...session, simulated: true }, answering: true }] }, /RUNNING +SIMULATED/],
])('says what state things are in: %#', (changes, expected) => {
  expect(screenOf(changes)).toMatch(expected);
});

test('only the pieces that changed or moved are sent again', () => {
  const sent: string[] = [];
  const painter = new Painter({ size: () => ({ columns: 12, rows: 4 }), write: (text) => sent.push(text) });
  painter.paint([['日本', '10', ' unit'], ['same'], ['9', ' left']]);
  painter.paint([['日本', '11', ' unit'], ['same'], ['10', ' left']]);
  painter.paint([['日本', '11', ' unit'], ['same'], ['10', ' left']]);
  expect(sent.slice(1)).toEqual(['\x1b[?2026h\x1b[1;5H11\x1b[1;12H\x1b[K\x1b[3;1H10 left\x1b[K\x1b[?2026l']);
});

test.each<[Partial<Snapshot>, string]>([
  [{}, 'qwen-8b 44% 2 failed 1 cancelled ETA 02:46 GPU 71% peak 68.5 GiB'],
  [{ name: '#[fg=red]#(id)', gpus: [], eta_s: null }, '##[fg=red]##(id) 44% 2 failed 1 cancelled'],
  [{ simulated: true, state: 'paused', gpus: [], eta_s: null }, 'qwen-8b SIMULATED PAUSED 44% 2 failed 1 cancelled'],
  [
    { sampler: { state: 'stale', reason: '' }, eta_s: null },
    'qwen-8b 44% 2 failed 1 cancelled GPU stale peak 68.5 GiB',
  ],
  [
    { sampler: { state: 'ok', unreadable: [1] }, eta_s: null },
    'qwen-8b 44% 2 failed 1 cancelled GPU 1 cannot be read, others 71% peak 68.5 GiB',
  ],
  [
    {
      progress: null,
      eta_s: null,
      workers: [{ ...sampleWorker(1), state: 'down' }],
      gpus: [sampleGpu(0), { ...sampleGpu(1), util_percent: 5, peak_memory_used_mb: 1024 }],
    },
    'qwen-8b 5,362 ended 2 failed 1 cancelled 1 down GPU 5% peak 1.00 GiB',
  ],
])('the line for tmux: %#', (changes, expected) => {
  expect(tmuxLine({ snapshot: sampleSnapshot(changes), answering: true }, 0)).toBe(expected);
});
