import fc from 'fast-check';
import type { GpuProcess, GpuStatus } from '../../src/engine/protocol/gpus.js';
import type { Snapshot, StagePoint, WorkerView } from '../../src/engine/protocol/snapshot.js';
import { type LogData, NO_LOG } from '../../src/ui/logs/state.js';
import { type DashboardOptions, initialView, type View } from '../../src/ui/state/view.js';

const PIECES = [
  'word ',
  '日本語',
  '👩‍👩‍👧',
  '\u0301',
  '\u200d',
  '\ud83d',
  '\n',
  '\t',
  '\x1b[2J',
  '\x1b]0;t\x07',
  '\x9b',
  '\u202e',
];

export const OPTIONS: DashboardOptions = { readOnly: false, quitCancels: false, pane: null, browse: false };

export function sampleView(changes: Partial<View> = {}): View {
  return {
    ...initialView(changes.options ?? OPTIONS, { columns: 80, rows: 24 }, false),
    snapshot: sampleSnapshot(),
    log: sampleLog(times(100, (index) => `batch ${index}`)),
    ...changes,
  };
}

/** The dashboard at a size, with changes to its snapshot and its options. */
export function sized(
  columns: number,
  rows: number,
  changes: Partial<Snapshot> = {},
  options: Partial<DashboardOptions> = {},
): View {
  return sampleView({
    size: { columns, rows },
    snapshot: sampleSnapshot(changes),
    options: { ...OPTIONS, ...options },
  });
}

export function sampleLog(texts: string[]): LogData {
  const rows = texts.map((text, index) => {
    const raw = Buffer.from(text).toString('latin1');
    return { raw, timeMs: index, worker: 0, position: index, stream: 'stdout', sample: -1 } as const;
  });
  return { ...NO_LOG, scope: 'w0', workers: ['w0'], loaded: true, rows, atStart: true, atEnd: true };
}

export function sampleSnapshot(changes: Partial<Snapshot> = {}): Snapshot {
  return {
    session: 'qwen-8b-7f3a',
    name: 'qwen-8b',
    state: 'running',
    host: 'gpu-box-3',
    engine_pid: 4100,
    folder: '/sessions/qwen-8b-7f3a',
    iteration_address: null,
    started_at: 0,
    target: 'openai',
    simulated: false,
    model: 'Qwen/Qwen3-8B',
    load: 'poisson 40/s',
    level: null,
    step: null,
    stages: [],
    slo: null,
    slo_attainment: 0.99,
    warmup: null,
    elapsed_s: 134,
    progress: 0.447,
    eta_s: 166,
    samples: { planned: 12_000, queued: 6591, in_flight: 47, completed: 5359, failed: 2, cancelled: 1 },
    workers: times(2, sampleWorker),
    gpus: times(2, sampleGpu),
    oldest: times(24, (index) => ({
      id: 5331 + index,
      worker: `w${index % 2}`,
      age_s: 2.41 / (index + 1),
      chunks: 241,
    })),
    live: {
      samples_per_s: 39.8,
      output_tokens_per_s: 5094,
      ttft_ms: { p50: 41.2, p99: 112 },
      tpot_ms: { p50: 8.91, p99: 12.4 },
      latency_ms: { p50: 1180, p99: 2410 },
      history: times(60, (second) => ({
        samples_per_s: 40,
        output_tokens_per_s: 4000 + (second % 7) * 200,
        ttft_ms: second % 11 === 0 ? 110 : 40,
        tpot_ms: 9,
        latency_ms: 900 + second * 8,
      })),
    },
    sampler: { state: 'ok' },
    host_use: { cpu_percent: 34, memory_rss_mb: 122_880, memory_percent: 24, memory_total_mb: 515_072 },
    last_error: null,
    warnings: [],
    failure: null,
    exit_code: null,
    ...changes,
  };
}

/** A stage of a server that holds 32 samples at once. */
export function sampleStage(stage: number, concurrency: number, changes: Partial<StagePoint> = {}): StagePoint {
  const served = Math.min(concurrency, 32);
  const ttftMs = 40 + 30 * (concurrency - served);
  return {
    stage,
    load: { mode: 'concurrency', concurrency },
    completed: served * 10,
    failed: 0,
    samples_per_s: served,
    output_tokens_per_s: served * 128,
    ttft_ms: { p50: ttftMs, p99: ttftMs * 1.5 },
    tpot_ms: { p50: 8, p99: 12 },
    latency_ms: { p50: ttftMs + 1000, p99: ttftMs + 1500 },
    attainment: served / concurrency,
    goodput_per_s: served ** 2 / concurrency,
    met: concurrency === served,
    missed_bounds: concurrency === served ? [] : ['ttft<300ms'],
    ...changes,
  };
}

export const STAGES = [1, 8, 32, 64].map((level, stage) => sampleStage(stage, level));
/** The fifth of six steps is under way, and the fourth has missed the SLO. */
export const SWEEP: Partial<Snapshot> = {
  level: { knob: 'concurrency', value: 128 },
  step: { number: 5, of: 6, searching: false },
  stages: [...STAGES, sampleStage(4, 128, { met: null, missed_so_far: true })],
  slo: ['ttft<300ms'],
};

/** Each worker runs one job. The first is job 60, on w0. */
export function jobsOn(workerCount: number): Partial<Snapshot> {
  return {
    target: 'command',
    elapsed_s: 198,
    live: { ...sampleSnapshot().live, output_tokens_per_s: null },
    level: { knob: 'concurrency', value: workerCount },
    samples: {
      planned: 200,
      queued: 140 - workerCount,
      in_flight: workerCount,
      completed: 33,
      failed: 24,
      cancelled: 3,
    },
    workers: times(workerCount, (index) => ({ ...sampleWorker(index), in_flight: 1 })),
    oldest: times(workerCount, (index) => ({ id: 60 + index, worker: `w${index}`, age_s: 9, chunks: null })),
  };
}

export function sampleWorker(index: number): WorkerView {
  return {
    id: `w${index}`,
    state: 'busy',
    pid: 41_822 + index,
    gpus: [index % 16],
    restarts: 0,
    metrics: {},
    server: null,
    cpu_percent: null,
    memory_rss_mb: null,
    gpu_memory_mb: null,
    remote: false,
    url: `http://127.0.0.1:${8000 + index}`,
    uptime_s: 171,
    in_flight: 24,
    completed: 2702,
    failed: 0,
    deaths: 0,
    note: null,
    log: `w${index}.log`,
  };
}

export function sampleGpu(index: number): GpuStatus {
  return {
    gpu_id: index,
    name: 'NVIDIA H100 80GB HBM3',
    simulated: false,
    util_percent: 71,
    peak_util_percent: 99,
    memory_used_mb: 49_734,
    peak_memory_used_mb: 70_100,
    memory_total_mb: 81_559,
    power_w: 412,
    power_limit_w: 700,
    energy_j: 31_000,
    temperature_c: 64,
    sm_clock_mhz: 1980,
    memory_clock_mhz: 2619,
    throttle_reasons: [],
    processes: [],
  };
}

export function sampleProcess(pid: number, changes: Partial<GpuProcess> = {}): GpuProcess {
  return { pid, user: 'ana', command: 'python train.py', memory_used_mb: 12_288, worker: null, ...changes };
}

/** What users' text can hold, to upset a terminal or a count of cells. */
export const awkwardText = fc
  .array(fc.constantFrom(...PIECES), { maxLength: 40, size: 'max' })
  .map((pieces) => pieces.join(''));

export function times<T>(count: number, make: (index: number) => T): T[] {
  return Array.from({ length: count }, (_, index) => make(index));
}
