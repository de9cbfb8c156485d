// A made-up machine for `top`, and a way to press keys on it without a terminal.
import type { ProcessDetail } from '../../src/engine/protocol/processes.js';
import { reduceTop } from '../../src/ui/reducers/top.js';
import type { MachineView } from '../../src/ui/state/machine.js';
import { initialTopView, type TopView } from '../../src/ui/state/top.js';
import { measured, plain, SCROLLING_KEYS, topFrame } from './render.js';
import { sampleGpu, sampleProcess, sampleSnapshot, times } from './sample-view.js';

const SERVER = sampleProcess(41_822, { user: 'me', command: 'vllm', memory_used_mb: 37_000 });
const NOTEBOOK = sampleProcess(5100, { user: 'me', command: 'python', memory_used_mb: 20_480 });
export const SESSION = sampleSnapshot({ gpus: [{ ...sampleGpu(0), processes: [{ ...SERVER, worker: 'w0' }] }] });

export function sampleDetail(pid: number, changes: Partial<ProcessDetail> = {}): [number, ProcessDetail] {
  const use = { state: 'S', age_s: 90, cpu_percent: 50, memory_rss_mb: 2048 };
  return [pid, { pid, start_ticks: 9000, own: true, arguments: [], ...use, ...changes }];
}

/** It has a session's worker (41822), another user's process (977), and one of the user's own (5100). */
export function sampleMachine(changes: Partial<MachineView> = {}): MachineView {
  return {
    host: 'gpu-box-3',
    hostUse: SESSION.host_use,
    sampler: { state: 'ok' },
    gpus: [
      { ...sampleGpu(0), processes: [sampleProcess(977), SERVER] },
      { ...sampleGpu(1), throttle_reasons: ['power'], processes: [NOTEBOOK] },
    ],
    sessionTags: new Map(),
    processes: new Map([
      sampleDetail(41_822, { arguments: ['vllm', 'serve'], memory_rss_mb: 1024 }),
      sampleDetail(977, { own: false, start_ticks: 100, age_s: 7200, cpu_percent: 310 }),
      sampleDetail(5100, {
        arguments: ['/opt/env/bin/python', 'tune.py', '--name', 'run one'],
        start_ticks: 5000,
        age_s: 600,
        cpu_percent: 99,
        memory_rss_mb: 8192,
      }),
    ]),
    inContainer: true,
    history: new Map(
      times(2, (id) => [id, { util_percent: times(60, (second) => (second % 10) * 8), memory_used_mb: [] }]),
    ),
    sessions: [{ snapshot: SESSION, answering: true }],
    ...changes,
  };
}

export function sampleTop(changes: Partial<MachineView> = {}, columns = 80, rows = 24): TopView {
  return initialTopView(sampleMachine(changes), { columns, rows }, false);
}

/** Presses keys that spaces separate. */
export function pressInTop(keys: string, start: TopView = sampleTop()): TopView {
  return keys
    .split(' ')
    .filter(Boolean)
    .reduce((view, key) => {
      const scrolls = view.ui.overlay !== null && SCROLLING_KEYS.includes(key);
      return reduceTop(scrolls ? measured(view, topFrame) : view, { type: 'key', key });
    }, start);
}

/** The screen after some keys, as plain text. */
export function topScreenOf(view: TopView, keys = ''): string {
  return plain(topFrame(pressInTop(keys, view)), view.ascii);
}
