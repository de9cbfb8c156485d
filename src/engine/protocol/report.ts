import type { TimingSource, TokenSource } from './attempt.js';
import { CAPABILITIES } from './capabilities.js';
import { type FigureKey, higherIsBetter, type RankMetric, type Statistic, type Timing } from './figure-keys.js';
import type { GpuId } from './gpu-id.js';
import type { Job } from './jobs.js';
import { type Load, settingOf } from './load.js';
import type { MetricSeries, ServerLoad } from './metrics.js';
import type { Params, TargetKind } from './plan.js';

export interface Warning {
  code: string;
  message: string;
  /** The GPU that a `gpu_in_use` warning from the start of a session is about. Stored sessions may lack it. */
  gpu?: number;
  host?: string;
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

/** How far the times of replies can be trusted. Older reports lack these keys. */
export interface TimestampFigures {
  /** This is `null` unless replies came over HTTP. */
  timing_source?: TimingSource | 'mixed' | null;
  /** The chunks that got the time of a later one from a late read. Only replies with kernel timestamps can tell. */
  merged_chunks?: number | null;
  /** Those of them that began a reply, whose TTFT therefore reads high. */
  merged_first_chunks?: number | null;
}

export interface Figures extends TimestampFigures {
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
  host?: string;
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

/** What `--find-max` or `--ramp` found, and the stages on either side of it. */
export interface MaxLoad {
  /** Older reports lack this, and come from a search. */
  method?: 'search' | 'ramp';
  knob: 'concurrency' | 'rate';
  /** `value` is `null` if no load met the SLO, and `missed_value` if none missed it. */
  value: number | null;
  stage: number | null;
  missed_value: number | null;
  missed_stage: number | null;
  /** False if the session ended before the search or the ramp did. */
  complete: boolean;
}

/** What limited the throughput, in a sentence with its evidence. */
export interface Bottleneck {
  kind: 'client' | 'server_queue' | 'kv_cache' | 'gpu' | 'host_cpu' | 'too_little_load';
  message: string;
}

/** The figures that relate a throughput to one user, one GPU and a price. */
export interface Efficiency {
  /** If no GPU is known to be the workers', each worker counts as one GPU here. */
  per: 'gpu' | 'worker';
  count: number;
  /** This is the speed of the median reply, 1 / TPOT p50. */
  output_tokens_per_s_per_user: number | null;
  output_tokens_per_s_per_gpu: number | null;
  /** `--gpu-price`, for one GPU and hour. Without it, the costs are `null`. */
  gpu_price: number | null;
  cost_per_million_output_tokens: number | null;
  /** This spreads the same cost over the input and output tokens together. */
  cost_per_million_tokens: number | null;
}

export interface Usage {
  /** Older reports lack this, and it is `null` for jobs and for a grid as a whole. */
  efficiency?: Efficiency | null;
  gpus: GpuFigures[];
  /** The energy of the workers' GPUs together. */
  energy: { joules: number | null; output_tokens_per_j: number | null };
  servers: ServerFigures[];
}

/** What a stage and a group have in common. */
export type FiguresWithSlo = Figures & { slo: SloFigures | null };

/** A group's rates are over the whole stage or session, so the groups' rates add up. */
export interface GroupFigures extends Figures {
  group: string;
  /** This covers the bounds that apply to the group, and is `null` if none does. */
  slo: SloFigures | null;
}

export interface StageFigures extends Figures, Usage {
  stage: number;
  /** Its configuration, or `null` outside a grid. Older reports lack it. */
  config?: number | null;
  load: Load;
  skipped: boolean;
  /** The session ended during this stage, and `continue` ran its step again from the start. */
  superseded?: boolean;
  slo: SloFigures | null;
  /** Older reports lack the groups. */
  groups?: GroupFigures[];
  /** This is `null` unless the evidence is clear. */
  bottleneck: Bottleneck | null;
}

/** The stage by which a configuration is ranked. */
export interface ConfigResult {
  stage: number;
  load: Load;
  /** The value of the metric that the grid is ranked by. */
  value: number | null;
  /** This is `null` without an SLO. */
  met: boolean | null;
  error_rate: number;
  efficiency: Efficiency;
}

/** A configuration as the dashboard shows it. */
export interface ConfigPoint {
  config: number;
  params: Params;
  /** The GPUs of each of its workers. */
  gpus: GpuId[][];
  /** A configuration is `unfinished` while it runs, and if the session ended during it. */
  outcome: 'completed' | 'failed' | 'skipped' | 'unfinished' | 'not_started';
  /** How long its workers took to get ready. It is `null` if they never did, or benchtop did not start them. */
  ready_s: number | null;
  failure: string | null;
  /** Ranks count from 1. Only a completed configuration whose result has a value gets one. */
  rank: number | null;
  result: ConfigResult | null;
}

export interface ConfigFigures extends ConfigPoint, Pick<Report, 'max_load' | 'bottleneck'> {
  /** The first worker's command line with its variables, or `null` if the servers already ran. */
  command: string | null;
}

/** The winner of a grid. */
export interface Best {
  config: number;
  stage: number;
  /** The next best of those that had the same lengths of requests. */
  runner_up: number | null;
  /** The winner is better than the runner-up by this share. It is `null` if only the winner held its load, or if one value is 0. */
  lead: number | null;
  /** The lead is more than the noise. It is `null` without a runner-up. */
  clear: boolean | null;
  /** A `continue` lies between the two. */
  across_runs?: boolean;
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
  /** Outside a grid these three are empty or `null`, and older reports lack them. */
  configs?: ConfigFigures[];
  ranked_by?: RankMetric | null;
  best?: Best | null;
  /** This is there if `--stop-on-miss` ended a sweep before these levels. */
  levels_not_run?: number[];
  /** This is `worker`, `turn`, a column, or `null` if there are no groups. Older reports lack these two. */
  group_by?: string | null;
  groups?: GroupFigures[];
  /** `passed` is false if the session exits with 3 for it. */
  slo: (SloFigures & { passed: boolean }) | null;
  /** In a grid, this and the bottleneck are the winner's. */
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

/** Whether the stages differ in their load or configuration, so that figures over all of them would describe none. */
export function loadVaries({ stages }: Report): boolean {
  return new Set(stages.map(settingOf)).size > 1;
}

export function figureValue(figures: Figures, figure: FigureKey): number | null {
  const { samples, throughput } = figures;
  if (figure === 'error_rate') return samples.issued === 0 ? null : samples.failed / samples.issued;
  if (higherIsBetter(figure)) return throughput[figure] ?? null;
  const [timing, statistic] = figure.split('.') as [`${Timing}_ms`, Statistic];
  return figures[timing][statistic];
}

export const OUTCOMES = ['completed', 'stopped', 'cancelled', 'failed', 'interrupted'] as const;

export type Outcome = (typeof OUTCOMES)[number];
