import { withBottlenecks } from '../../../src/engine/diagnostics/bottleneck.js';
import { Evidence } from '../../../src/engine/diagnostics/evidence.js';
import { warningsOf } from '../../../src/engine/diagnostics/warnings.js';
import { ResourceStats } from '../../../src/engine/metrics/resource-stats.js';
import { StageStats } from '../../../src/engine/metrics/stage-stats.js';
import { Timeline } from '../../../src/engine/metrics/timeline.js';
import { sampleTimings } from '../../../src/engine/metrics/timings.js';
import type { SecondStats, SessionEvent, SessionReading, Workload } from '../../../src/engine/protocol/events.js';
import type { GpuSample } from '../../../src/engine/protocol/gpus.js';
import type { Load } from '../../../src/engine/protocol/load.js';
import type { ServerLoad } from '../../../src/engine/protocol/metrics.js';
import type { StageFigures, Warning } from '../../../src/engine/protocol/report.js';
import type { SampleRecord } from '../../../src/engine/store/sample-reader.js';

type Each<Value> = Partial<Value> | ((index: number) => Partial<Value>);
export type Setting = Partial<Extract<SessionEvent, { type: 'opened' }> & Workload>;

/** Ten seconds at one load. Left alone, it is a clean one. */
export interface Act {
  load?: Load;
  samples?: number;
  latencyMs?: number;
  sample?: Each<SampleRecord & { lateMs: number; connectMs: number; slowerMs: number }>;
  stats?: Each<SecondStats>;
  gpu?: Each<GpuSample>;
  host?: Each<SessionReading>;
  /** What w0 says. */
  server?: Each<ServerLoad>;
  /** By their seconds into the stage. */
  events?: [number, SessionEvent][];
}

const STAGE_MS = 10_000;
const CARD = { gpu_id: 0, util_percent: 50, power_w: 300, power_limit_w: 700, sm_clock_mhz: 1980, energy_j: null };

export const concurrency = (value: number): Load => ({ mode: 'concurrency', concurrency: value });
export const rate = (value: number, cap: number | null = null): Load => ({
  mode: 'rate',
  rate: value,
  arrival: 'constant',
  concurrency: cap,
});

const at = <Value>(each: Each<Value> | undefined, index: number) => (typeof each === 'function' ? each(index) : each);

/** Plays a made-up session through the report's own tallies. */
export function play(acts: Act[], setting: Setting = {}, given: Warning[] = []) {
  const evidence = new Evidence();
  const { target = 'openai', shares_prefixes = false, cycle_rows = null, gpus = [[0]] } = setting;
  const opened = { session: 's', model: null, simulated: false, planned: null, command: 'x', steps: null, slo: null };
  evidence.addEvent({ atMs: 0, event: { ...opened, ...setting, gpus, type: 'opened' } });
  evidence.addEvent({ atMs: 0, event: { type: 'workload', target, shares_prefixes, cycle_rows } });
  for (const warning of given) evidence.addEvent({ atMs: 0, event: { type: 'warning', warning } });
  evidence.addEvent({ atMs: 0, event: { type: 'clock', state: 'counting' } });
  const stages = acts.map((act, stage) => playStage(act, stage, evidence, gpus));
  const endMs = acts.length * STAGE_MS + 1000;
  const live = warningsOf(given, evidence, endMs);
  evidence.addEvent({ atMs: endMs, event: { type: 'ended', outcome: 'completed', failure: null } });
  return { live, warnings: warningsOf(given, evidence), ...withBottlenecks(stages, evidence) };
}

function playStage(act: Act, stage: number, evidence: Evidence, gpus: number[][]): StageFigures {
  const { load = concurrency(4), samples = 200, latencyMs = 200 } = act;
  const fromMs = stage * STAGE_MS;
  evidence.addEvent({ atMs: fromMs, event: { type: 'stage', stage, load, step: stage, first_sample: 0 } });
  for (const [atS, event] of act.events ?? []) evidence.addEvent({ atMs: fromMs + atS * 1000, event });
  const tally = new StageStats();
  for (let index = 0; index < samples; index++) {
    const { lateMs = 0, connectMs = 0, slowerMs = 0, ...own } = at(act.sample, index) ?? {};
    const planned_ms = fromMs + (index * STAGE_MS) / samples;
    const sent_ms = planned_ms + lateMs + connectMs;
    const sample = {
      ...{ sample: index, attempt: 1, stage, status: 'completed', disturbed: false, error: null },
      ...{ planned_ms, issued_ms: planned_ms + lateMs, sent_ms, ended_ms: sent_ms + latencyMs + slowerMs },
      ...{ input_tokens: 500, output_tokens: 10, token_source: 'usage', cached_tokens: null, asked_tokens: null },
      ...{ chunk_ms: Float64Array.from({ length: 10 }, (_, chunk) => sent_ms + chunk), ...own },
    } as SampleRecord;
    tally.add(sample, sampleTimings(sample));
    evidence.addSample(sample);
  }
  const usage = new ResourceStats(new Timeline([]), new Map([[stage, { fromMs, toMs: fromMs + STAGE_MS }]]), () => [
    gpus,
  ]);
  for (let second = 0; second < STAGE_MS / 1000; second++) {
    const atMs = fromMs + second * 1000 + 500;
    const stats = {
      client_busy_percent: 20,
      client_delay_ms: 1,
      in_flight: 0,
      ...at(act.stats, second),
    } as SecondStats;
    evidence.observe({ type: 'second', atMs, stats });
    const card = { ...CARD, temperature_c: 60, throttle_reasons: [], processes: [], ...at(act.gpu, second) };
    const reading = { timestamp: atMs / 1000, gpus: [card], ...at(act.host, second) } as SessionReading;
    evidence.observe({ type: 'reading', reading });
    usage.addReading(reading);
    if (act.server === undefined) continue;
    const said: ServerLoad = {
      waiting: 0,
      running: 4,
      kv_cache_percent: null,
      source: 'vllm',
      ...at(act.server, second),
    };
    evidence.observe({ type: 'server', atMs, worker: 'w0', load: said });
    usage.addLoad(atMs, 'w0', said);
  }
  const figures = tally.figures({ durationMs: STAGE_MS, pausedMs: 0 });
  return { stage, load, skipped: false, ...figures, ...usage.of(stage, figures), slo: null, bottleneck: null };
}
