import { UsageError } from '../util/errors.js';
import { oneLine } from '../util/text.js';
import type { RankMetric } from './figure-keys.js';
import { type GpuId, gpuIndexesOn } from './gpu-id.js';
import type { GpuStatus, HostUse, SamplerHealth, WorkerUse } from './gpus.js';
import type { HostStatus } from './hosts.js';
import type { WaitingJob } from './jobs.js';
import type { Load, LoadKnob } from './load.js';
import type { ServerLoad } from './metrics.js';
import type { Params, TargetKind } from './plan.js';
import type { Best, ConfigPoint, InputRates } from './report.js';
import { OUTCOMES, type Outcome, type Warning } from './report.js';

export type LiveState = 'starting' | 'running' | 'held' | 'paused' | 'draining';
export type SessionState = LiveState | Outcome | 'elsewhere';
export type WorkerState = 'starting' | 'idle' | 'busy' | 'held' | 'paused' | 'stopping' | 'down';

export function hasEnded(state: SessionState): state is Outcome {
  return (OUTCOMES as readonly string[]).includes(state);
}

/** The worker that the user means by `w1`, or just `1`. */
export function pickWorker<Worker extends { id: string }>(workers: readonly Worker[], name: string): Worker {
  const worker = workers.find(({ id }) => id === name || id === `w${name}`);
  if (worker) return worker;
  const known = workers.length === 1 ? 'only w0' : `w0 to w${workers.length - 1}`;
  throw new UsageError(`There is no worker "${oneLine(name)}". This session has ${known}.`);
}

export interface SampleCounts {
  /** This is `null` if the session ends by time. */
  planned: number | null;
  /** Planned and not yet issued; when the session ends by time, the arrivals that are due and not yet sent. */
  queued: number;
  in_flight: number;
  completed: number;
  failed: number;
  cancelled: number;
}

export function endedCount({
  completed,
  failed,
  cancelled,
}: Pick<SampleCounts, 'completed' | 'failed' | 'cancelled'>): number {
  return completed + failed + cancelled;
}

/** A worker's readings, each of which is `null` unless it is recent. */
export interface WorkerReadings extends Omit<WorkerUse, 'id'> {
  server: ServerLoad | null;
}

export const NO_READINGS: WorkerReadings = {
  server: null,
  cpu_percent: null,
  memory_rss_mb: null,
  gpu_memory_mb: null,
};

interface WorkerStatus extends WorkerReadings {
  id: string;
  state: WorkerState;
  pid: number | null;
  /** The worker's node, in a session on several machines. If it spans nodes, this and `gpus` are those of rank 0. */
  host?: string;
  /** All its nodes, if it spans several. */
  hosts?: string[];
  gpus: number[];
  restarts: number;
  /** Where a server listens, while it is up. */
  url: string | null;
  /** The last value of each `[METRICS]` name that it printed, or for jobs that one job did; `null` for `nan` and `inf`. */
  metrics: Record<string, number | null>;
}

/** What `status --json` prints. Its keys are a contract with users' scripts. */
export interface Status {
  session: string;
  state: SessionState;
  engine_pid: number | null;
  folder: string;
  iteration_address: string | null;
  samples: SampleCounts;
  workers: WorkerStatus[];
  gpus: GpuStatus[];
  /** This is there only in a session on several machines. */
  hosts?: HostStatus[];
}

export interface WorkerView extends Omit<WorkerStatus, 'gpus'> {
  gpus: GpuId[];
  /** A server given by `--url`: it has no process and no log, and pausing it only holds it. */
  remote: boolean;
  /** The time since its last start, or `null` if it is down. */
  uptime_s: number | null;
  in_flight: number;
  completed: number;
  failed: number;
  /** How often it has gone down by itself. */
  deaths: number;
  /** Why it last went down, such as "SIGKILL, not sent by benchtop". */
  note: string | null;
  /** The log that it writes now, relative to the session's folder. */
  log: string | null;
  /** The job that `metrics` belong to: the oldest that it runs, or if it is idle, the one that ended last. */
  metrics_job?: number;
}

export interface InFlightView {
  id: number;
  worker: string;
  age_s: number;
  /** Text chunks so far; `null` where nothing is streamed. */
  chunks: number | null;
  /** The GPUs that a job was given. */
  gpus?: GpuId[];
  host?: string;
  /** The other workers whose GPUs it uses. */
  lenders?: string[];
  /** The percentage of the tqdm bar that a job last printed. */
  progress_percent?: number | null;
  /** The job has been silent and idle for the time of `--stall`. */
  stalled?: boolean;
}

export function stalledCount({ oldest }: Pick<Snapshot, 'oldest'>): number {
  return oldest.filter(({ stalled }) => stalled).length;
}

export function usesWorker({ worker, lenders = [] }: InFlightView, id: string): boolean {
  return worker === id || lenders.includes(id);
}

export interface Percentiles {
  p50: number | null;
  p99: number | null;
}

/** One second of the session. The latencies are the medians of the samples that ended in it. */
export interface HistoryPoint {
  samples_per_s: number;
  output_tokens_per_s: number | null;
  ttft_ms: number | null;
  tpot_ms: number | null;
  latency_ms: number | null;
}

interface RatesAndTimings {
  samples_per_s: number | null;
  output_tokens_per_s: number | null;
  ttft_ms: Percentiles;
  tpot_ms: Percentiles;
  latency_ms: Percentiles;
  /** This is present only if the SLO has a bound on it. */
  itl_ms?: Percentiles;
}

/** The rates cover the last ten seconds of measured time, and the percentiles cover the stage. */
export interface LiveFigures extends RatesAndTimings {
  /** The last minute at most, oldest first. */
  history: HistoryPoint[];
}

/** A stage so far: a point on the curve of throughput against latency. */
export interface StagePoint extends RatesAndTimings, InputRates {
  stage: number;
  /** This is present only in a grid. */
  config?: number;
  load: Load;
  completed: number;
  failed: number;
  /** The share of the input tokens that came from the server's prefix cache. Older sessions lack it. */
  cache_hit_rate?: number | null;
  /** These are `null` without an SLO, and `met` also until a step has ended. */
  attainment: number | null;
  goodput_per_s: number | null;
  met: boolean | null;
  /** The samples so far miss the SLO. Older sessions lack it. */
  missed_so_far?: boolean;
  /** The bounds that make the stage miss the SLO so far, and none if only failures do. Older sessions lack it. */
  missed_bounds?: string[];
}

export interface GroupPoint extends Omit<StagePoint, 'stage' | 'load'> {
  group: string;
}

/** A grid of server configurations so far. */
export interface GridView {
  /** The configuration under way, or the last one. */
  config: number;
  params: Params;
  count: number;
  /** How many this run has yet to start. */
  to_go: number;
  ranked_by: RankMetric;
  /** The current configuration and the first hundred others, in the order of `inRankOrder`. */
  configs: ConfigPoint[];
  /** This comes from the report, so it is `null` until the session has ended. */
  best: (Best & { command: string | null }) | null;
}

/** All that a dashboard draws. Its size does not grow with the number of samples. */
export interface Snapshot extends Omit<Status, 'workers'> {
  name: string;
  /** This is the session that `benchtop add` uses when none is named. */
  default_queue?: boolean;
  /** How many of the failed samples had failed before the session was last reopened. */
  failed_earlier?: number;
  host: string;
  /** Milliseconds since 1970. */
  started_at: number;
  /** The servers and GPUs are the demo's. */
  simulated: boolean;
  target: TargetKind;
  /** This is `false` for an API that generates no text, and so has no TTFT or TPOT. */
  generates?: boolean;
  model: string | null;
  /** The load in words, such as "poisson 40/s" or "concurrency 8". */
  load: string;
  /** The jobs take their GPUs from a pool, so a worker's GPU is the session's only while a job has it. */
  gpu_pool?: boolean;
  /** What `load` can turn up or down; `null` during a search, a replay or a burst. */
  level: { knob: LoadKnob; value: number } | null;
  /** The step of a sweep or a search, counted from 1 in each configuration. A search's `of` is an estimate. */
  step: { number: number; of: number; searching: boolean } | null;
  /** This is present only if the session has a grid of server configurations. */
  grid?: GridView;
  /** The latest hundred stages. While the session runs, the last is under way. */
  stages: StagePoint[];
  /** The groups of the latest stage, if it has any. */
  groups?: { by: string; points: GroupPoint[] };
  slo: string[] | null;
  /** The share of samples that must be within them. */
  slo_attainment: number | null;
  /** This is set while the warm-up runs, whose samples are in no other count. A timed one has no number planned. */
  warmup: { issued: number; planned: number | null; progress: number } | null;
  /** Time under load, which leaves out start-up and pauses. */
  elapsed_s: number;
  /** From 0 to 1. */
  progress: number | null;
  /** Whole seconds, at least 1. It is `null` whenever the time left cannot be told with confidence. */
  eta_s: number | null;
  workers: WorkerView[];
  oldest: InFlightView[];
  /** The conversations that are between two turns. It is there only if the session has conversations. */
  thinking?: number;
  /** The first of the queued jobs that wait for more than their turn. Older sessions lack it. */
  waiting?: WaitingJob[];
  live: LiveFigures;
  sampler: SamplerHealth;
  /** This is `null` while there is no fresh reading. */
  host_use: HostUse | null;
  last_error: { kind: string; message: string } | null;
  warnings: Warning[];
  /** Why the session failed, with the next step. */
  failure: string | null;
  /** What `run` and `wait` exit with, once the session has ended. */
  exit_code: number | null;
}

/** Names the step under way, so that a control which was meant for it is not applied to a later one. */
export function stepKey({ grid, step }: Pick<Snapshot, 'grid' | 'step'>): string | undefined {
  return grid || step ? `${grid?.config ?? 0}.${step?.number ?? 1}` : undefined;
}

/** Returns the stages of the configuration under way, which outside a grid are all of them. */
export function currentStages({ stages, grid }: Pick<Snapshot, 'stages' | 'grid'>): StagePoint[] {
  return stages.filter(({ config }) => config === grid?.config);
}

/** The part of a snapshot that scripts may rely on. */
export function publicStatus({
  session,
  state,
  engine_pid,
  folder,
  iteration_address,
  samples,
  workers,
  gpus,
  hosts,
}: Snapshot): Status {
  const listed = workers.map((worker) => ({
    id: worker.id,
    state: worker.state,
    pid: worker.pid,
    ...(worker.host !== undefined && { host: worker.host }),
    ...(worker.hosts && { hosts: worker.hosts }),
    gpus: gpuIndexesOn(worker.host, worker.gpus),
    restarts: worker.restarts,
    url: worker.url,
    metrics: worker.metrics,
    server: worker.server,
    cpu_percent: worker.cpu_percent,
    memory_rss_mb: worker.memory_rss_mb,
    gpu_memory_mb: worker.gpu_memory_mb,
  }));
  return {
    session,
    state,
    engine_pid,
    folder,
    iteration_address,
    samples,
    workers: listed,
    gpus,
    ...(hosts && { hosts }),
  };
}
