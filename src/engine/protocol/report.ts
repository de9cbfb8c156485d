import type { TokenSource } from './attempt.js';
import { CAPABILITIES } from './capabilities.js';
import type { Job } from './jobs.js';
import { describeLoad, type Load } from './load.js';
import type { MetricSeries, ServerLoad } from './metrics.js';
import type { TargetKind } from './plan.js';

export interface Warning {
  code: string;
  message: string;
  /** The GPU that a `gpu_in_use` warning from the start of a session is about. Stored sessions may lack it. */
  gpu?: number;
}

/** With a count of 0, every other value is `null`. */
export interface Distribution {
  count: number;
  mean: number | null;
  std: number | null;
  min: number | null;
  p50: number | null;
  p90: number | null;
  p95: number | null;
  p99: number | null;
  p99_9: number | null;
  max: number | null;
}

/** The use of the server's prefix cache. Older reports lack these keys. */
export interface CacheFigures {
  /** The input tokens that came from the cache. */
  cached?: number | null;
  /** Their share of the input tokens, from 0 to 1. */
  cache_hit_rate?: number | null;
  cached_source?: 'usage' | 'server_metrics' | null;
}

/** Older sessions lack these keys. */
export interface InputRates {
  /** The texts or documents of embeddings or rerank requests. It is `null` for other APIs. */
  inputs_per_s?: number | null;
  input_tokens_per_s?: number | null;
}

/** Returns the rate of input tokens where it is the main result, which is for embeddings and rerank. */
export function batchTokenRate({ inputs_per_s, input_tokens_per_s }: InputRates): number | null {
  return inputs_per_s ? (input_tokens_per_s ?? null) : null;
}

export interface Figures {
  duration_s: number;
  paused_s: number;
  samples: { issued: number; completed: number; failed: number; cancelled: number; disturbed: number; retries: number };
  errors: { kind: string; count: number; example: string }[];
  tokens: { input: number | null; output: number | null; source: TokenSource | null } & CacheFigures;
  throughput: {
    samples_per_s: number | null;
    output_tokens_per_s: number | null;
    goodput_per_s: number | null;
  } & InputRates;
  ttft_ms: Distribution;
  tpot_ms: Distribution;
  itl_ms: Distribution;
  latency_ms: Distribution;
  schedule_lag_ms: Distribution;
}

export interface GpuFigures {
  gpu_id: number;
  name: string | null;
  simulated: boolean;
  mean_util_percent: number | null;
  peak_util_percent: number | null;
  peak_memory_used_mb: number | null;
  memory_total_mb: number | null;
  /** The energy used during `duration_s`. */
  energy_j: number | null;
  mean_power_w: number | null;
  peak_temperature_c: number | null;
  /** The workers that were given it, or were seen on it. */
  workers: string[];
}

/** A server's own view of its load, during `duration_s`. */
export interface ServerFigures {
  worker: string;
  source: ServerLoad['source'];
  mean_waiting: number | null;
  peak_waiting: number | null;
  mean_running: number | null;
  peak_running: number | null;
  peak_kv_cache_percent: number | null;
  /** This is from 0 to 1, by the server's own counters. Older reports lack it. */
  cache_hit_rate?: number | null;
}

export type MetricFigures = Omit<MetricSeries, 'sum'> & { mean: number | null };

export interface SloFigures {
  bounds: string[];
  /** The share of samples within the bounds, from 0 to 1. */
  attainment: number | null;
  /** This is `null` if only the gates decide. */
  required_attainment: number | null;
  /** A value is `null` if it falls among the failures, or for TPOT among the replies with hidden tokens. */
  gates: { bound: string; value_ms: number | null; met: boolean }[];
  met: boolean;
  /** The bounds because of which the SLO was missed. Older reports lack it. */
  missed_bounds?: string[];
}

/** What `--find-max` found, and the stages on either side of it. */
export interface MaxLoad {
  knob: 'concurrency' | 'rate';
  /** `value` is `null` if no load met the SLO, and `missed_value` if none missed it. */
  value: number | null;
  stage: number | null;
  missed_value: number | null;
  missed_stage: number | null;
  /** False if the session ended before the search did. */
  complete: boolean;
}

/** What limited the throughput, in a sentence with its evidence. */
export interface Bottleneck {
  kind: 'client' | 'server_queue' | 'kv_cache' | 'gpu' | 'too_little_load';
  message: string;
}

export interface Usage {
  gpus: GpuFigures[];
  /** The energy of the workers' GPUs together. */
  energy: { joules: number | null; output_tokens_per_j: number | null };
  servers: ServerFigures[];
}

/** What a stage and a group have in common. */
export type Part = Figures & { slo: SloFigures | null };

/** A group's rates are over the whole stage or session, so the groups' rates add up. */
export interface GroupFigures extends Figures {
  group: string;
  /** This covers the bounds that apply to the group, and is `null` if none does. */
  slo: SloFigures | null;
}

export interface StageFigures extends Figures, Usage {
  stage: number;
  load: Load;
  skipped: boolean;
  slo: SloFigures | null;
  /** Older reports lack the groups. */
  groups?: GroupFigures[];
  /** This is `null` unless the evidence is clear. */
  bottleneck: Bottleneck | null;
}

/** The top of the table of results, in ascending order of the first of `metrics`, or without one, of the ids. */
export interface JobPreview {
  total: number;
  metrics: string[];
  first: Job[];
}

/** `result_summary.json`. */
export interface Report extends Figures, Usage {
  format: 1;
  session: string;
  outcome: Outcome;
  /** Why the session failed, with the next step. */
  failure: string | null;
  model: string | null;
  /** Stored summaries may lack the target. */
  target?: TargetKind;
  simulated: boolean;
  /** Samples that were planned and never issued. `null` if no number was planned. */
  not_started: number | null;
  /** Only a session of conversations has this. `turns_not_sent` followed a turn that failed or was cancelled. */
  conversations?: { started: number; completed: number; turns_not_sent: number };
  /** This is `null` unless the iteration log was on. */
  iterations: { written: number; malformed: number } | null;
  /** For jobs, these figures mix the values of all of them, so no screen shows them. */
  metrics: MetricFigures[];
  /** Only a session of jobs has this, and older reports lack it. */
  jobs?: JobPreview;
  stages: StageFigures[];
  /** This is `worker`, `turn`, a column, or `null` if there are no groups. Older reports lack these two. */
  group_by?: string | null;
  groups?: GroupFigures[];
  /** `passed` is false if the session exits with 3 for it. */
  slo: (SloFigures & { passed: boolean }) | null;
  max_load: MaxLoad | null;
  /**
   * This is `null` unless the evidence is clear. Over several loads it names the knee, with a `kind` of `null` if no
   * cause showed.
   */
  bottleneck: { kind: Bottleneck['kind'] | null; message: string } | null;
  warnings: Warning[];
}

/** Returns what messages call one of the report's samples. */
export function nounOf({ target }: Pick<Report, 'target'>): string {
  return target === undefined ? 'sample' : CAPABILITIES[target].noun;
}

export function runsJobs({ target }: Pick<Report, 'target'>): boolean {
  return target !== undefined && CAPABILITIES[target].processPerSample;
}

/** Whether the stages differ in their load, so that figures over all of them would describe none. */
export function loadVaries({ stages }: Report): boolean {
  return new Set(stages.map(({ load }) => describeLoad(load))).size > 1;
}

export const OUTCOMES = ['completed', 'stopped', 'cancelled', 'failed', 'interrupted'] as const;

export type Outcome = (typeof OUTCOMES)[number];
