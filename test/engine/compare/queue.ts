import { reportedLevels } from '../../../src/engine/compare/levels.js';
import type { ComparedRun } from '../../../src/engine/compare/run.js';
import type { RunLevel } from '../../../src/engine/compare/stages.js';
import { type Level, LevelStats } from '../../../src/engine/intervals/load-level.js';
import { Timeline } from '../../../src/engine/metrics/timeline.js';
import { parseSettings } from '../../../src/engine/plan/settings.js';
import type { Load } from '../../../src/engine/protocol/load.js';
import type { Report } from '../../../src/engine/protocol/report.js';
import { stepMs } from '../../../src/engine/simulator/model.js';
import type { SampleRecord } from '../../../src/engine/store/sample-reader.js';
import { seededRandom } from '../../../src/engine/util/random.js';

const SLOTS = 8;
const SLO = {
  bounds: parseSettings({ slo: 'latency<250ms' }, null).slo ?? [],
  attainment: 0.99,
  attainment_is_gate: false,
};

export const CLOSED: Load = { mode: 'concurrency', concurrency: 16 };

export function poisson(rate: number): Load {
  return { mode: 'rate', rate, arrival: 'poisson', concurrency: null };
}

/**
 * A batching server in simulated time. Samples are alike because they share its queue and its steps, and because its speed
 * wanders by 3%, with a memory of 20 steps.
 */
export function simulate(load: Load, seed: number, { count = 600, slowdown = 1 } = {}) {
  const random = seededRandom(seed, 'queue');
  const samples: SampleRecord[] = [];
  const waiting: SampleRecord[] = [];
  let running: { sample: SampleRecord; made: number }[] = [];
  let [nowMs, dueMs, wander] = [0, 0, 0];
  const issue = (atMs: number) => {
    const sample = sampleAt(samples.length, atMs, 4 + Math.floor(random() * 9), 20 + Math.floor(random() * 60));
    samples.push(sample);
    waiting.push(sample);
  };
  while (samples.length < count || waiting.length + running.length > 0) {
    if (load.mode === 'rate') {
      if (waiting.length + running.length === 0) nowMs = Math.max(nowMs, dueMs);
      for (; dueMs <= nowMs && samples.length < count; dueMs -= (1000 * Math.log(1 - random())) / load.rate)
        issue(dueMs);
    } else while (waiting.length + running.length < (load.concurrency ?? count) && samples.length < count) issue(nowMs);
    const joining = waiting.splice(0, SLOTS - running.length);
    running.push(...joining.map((sample) => ({ sample, made: 0 })));
    wander = 0.95 * wander + 0.0325 * (random() - 0.5);
    const prefill = joining.reduce((sum, sample) => sum + (sample.input_tokens ?? 0), 0);
    nowMs += stepMs(running.length, prefill) * slowdown * (1 + wander);
    for (const job of running) {
      job.sample.chunk_ms[job.made++] = nowMs;
      job.sample.ended_ms = nowMs;
    }
    running = running.filter(({ sample, made }) => made < sample.chunk_ms.length);
  }
  return samples;
}

/** A server whose slots each take 400 ms ±30% for a sample, in 4 chunks. With 4 slots, its capacity is 10 samples a second. */
export function simulateSlots(load: Load, seed: number, { count = 200, slowdown = 1, slots = 4 } = {}) {
  const random = seededRandom(seed, 'slots');
  const freeMs = new Array<number>(slots).fill(0);
  const clientsMs = new Array<number>(load.concurrency ?? 0).fill(0);
  let atMs = 0;
  return Array.from({ length: count }, (_, index) => {
    atMs = load.mode === 'rate' ? atMs - (1000 * Math.log(1 - random())) / load.rate : Math.min(...clientsMs);
    const sample = sampleAt(index, atMs, 4, 10);
    const slotMs = Math.min(...freeMs);
    const servedMs = 400 * slowdown * (0.7 + 0.6 * random());
    for (let chunk = 0; chunk < 4; chunk++)
      sample.chunk_ms[chunk] = Math.max(atMs, slotMs) + (servedMs * (chunk + 1)) / 4;
    sample.ended_ms = Math.max(atMs, slotMs) + servedMs;
    freeMs[freeMs.indexOf(slotMs)] = sample.ended_ms;
    if (load.mode !== 'rate') clientsMs[clientsMs.indexOf(atMs)] = sample.ended_ms;
    return sample;
  });
}

export function run(levels: Level[], report: Partial<Report> = {}, rest: Partial<ComparedRun> = {}): ComparedRun {
  const base = { session: `s${levels[0]?.figures.duration_s}`, outcome: 'completed', simulated: true, slo: null };
  const whole = { ...levels[0]?.figures, ...base, max_load: null, warnings: [], ...report } as Report;
  return { folder: '/s', report: whole, levels, setup: {}, failedTooOften: false, ...rest };
}

/** A run whose report also has the stages of its levels, as that of an older release has them. */
export function staged(levels: RunLevel[], report: Partial<Report> = {}, rest: Partial<ComparedRun> = {}): ComparedRun {
  const stages = levels.map(({ figures, stages: [stage], load, config }) => ({
    ...figures,
    stage,
    load,
    config,
    slo: report.slo ?? null,
    gpus: [],
    servers: [],
  }));
  return run(levels, { stages: stages as never, ...report }, rest);
}

export function saved(whole: ComparedRun): ComparedRun {
  return { ...whole, file: 'saved.json', levels: reportedLevels(whole.report) };
}

export function levelOf(load: Load, samples: SampleRecord[], slo: typeof SLO | null = SLO) {
  const toMs = samples.reduce((last, { ended_ms }) => Math.max(last, ended_ms ?? 0), 0);
  const tally = new LevelStats(load, new Map([[0, { fromMs: 0, toMs }]]), new Timeline([]), slo);
  for (const sample of samples) tally.add(sample);
  return tally.level();
}

function sampleAt(sample: number, atMs: number, tokens: number, promptTokens: number): SampleRecord {
  return {
    sample,
    attempt: 1,
    row: sample,
    stage: 0,
    worker: 'w0',
    status: 'completed',
    disturbed: false,
    planned_ms: atMs,
    issued_ms: atMs,
    sent_ms: atMs,
    ended_ms: null,
    input_tokens: promptTokens,
    output_tokens: tokens,
    first_chunk_tokens: null,
    token_source: 'usage',
    cached_tokens: null,
    asked_tokens: null,
    exit_code: null,
    log: null,
    peak_gpu_memory_mb: null,
    metrics: {},
    error: null,
    chunk_ms: new Float64Array(tokens),
    input_json: '',
    output: 'text',
  };
}
