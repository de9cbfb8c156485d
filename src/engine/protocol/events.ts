import type { IdRanges } from '../util/id-ranges.js';
import type { Attempt } from './attempt.js';
import type { RankMetric } from './figure-keys.js';
import type { GpuId } from './gpu-id.js';
import type { ResourceReading } from './gpus.js';
import type { Inspect } from './inspect.js';
import type { ListedJob } from './jobs.js';
import type { Load, StepResult, Steps } from './load.js';
import type { JobAttempt, MetricBatch, ServerLoad, StoredLoad } from './metrics.js';
import type { Params, TargetKind } from './plan.js';
import type { ConfigResult, Outcome, Warning } from './report.js';
import type { Slo } from './slo.js';
import type { HistoryPoint } from './snapshot.js';

/** Whether time counts towards `duration_s`, and if not, why. */
export type ClockState = 'counting' | 'paused' | 'held';

/** What the warnings need to know of the work that was asked for. */
export interface Workload {
  target: TargetKind;
  /** Prompts are meant to begin alike, as in a trace. */
  shares_prefixes: boolean;
  /** A model server gets the same prompts again after this many samples or conversations, or with `null`, never. */
  cycle_rows: number | null;
  /** The names given to `--metric`, in order. Older sessions lack them. */
  metrics?: string[];
  /** What `--group-by` names. Older sessions lack it. */
  group_by?: string | null;
  /** The names of the servers that `--metrics-url` reads in place of the workers. */
  replicas?: string[];
}

/** What a report needs to know of a grid, even of the configurations that never started. */
export interface ListedGrid {
  configs: { params: Params; gpus: GpuId[][]; command: string | null }[];
  rank: RankMetric;
}

export type ConfigEnding = 'completed' | 'failed' | 'skipped';

/** Everything that is recorded besides attempts, metrics and observations. */
export type SessionEvent =
  | {
      type: 'opened';
      session: string;
      model: string | null;
      simulated: boolean;
      planned: number | null;
      gpus: GpuId[][];
      command: string | null;
      steps: Steps | null;
      slo: Slo | null;
      grid?: ListedGrid;
      gpu_price?: number;
    }
  | ({ type: 'workload' } & Workload)
  /** The number of samples has changed since the session opened. */
  | { type: 'planned'; planned: number }
  /** These jobs have not succeeded, and this run of the session does not take them up. */
  | { type: 'left-out'; samples: IdRanges }
  /** The user has queued a job again after this attempt had ended. */
  | { type: 'rerun'; sample: number; attempt: number }
  | { type: 'model'; model: string }
  /** Steps count from 0 in each configuration. */
  | { type: 'stage'; stage: number; load: Load; step: number; first_sample: number; config?: number }
  /** In a grid, a continued session restores its live ranking from `measured`, and goes on after the rows that were used. */
  | { type: 'step-ended'; result: StepResult; config?: number; measured?: ConfigResult[]; rows_used?: number }
  /** `cache_is_warm` says that its servers may have seen its prompts before. */
  | { type: 'config-started'; config: number; gpus: GpuId[][]; cache_is_warm: boolean }
  | { type: 'config-ready'; config: number; ready_s: number | null }
  | { type: 'config-ended'; config: number; outcome: ConfigEnding; failure: string | null }
  | { type: 'clock'; state: ClockState }
  | { type: 'control'; verb: string; worker: string | null; sample?: number }
  | { type: 'spawned'; worker: string; command: string }
  | {
      type: 'worker';
      worker: string;
      change: 'starting' | 'ready' | 'down';
      note: string | null;
      died?: boolean;
      host_lost?: true;
    }
  /** Lists the workers that are paused or held from now on. `all` says that no other is left. */
  | { type: 'set-aside'; workers: string[]; all: boolean }
  /** The engine did not run for this long, up to now. */
  | { type: 'stalled'; duration_ms: number }
  | { type: 'issuing-ended' }
  | { type: 'warning'; warning: Warning }
  | { type: 'iterations'; written: number; malformed: number }
  | { type: 'ended'; outcome: Outcome; failure: string | null };

/** A line of `resources.jsonl`. */
export interface SessionReading extends ResourceReading {
  /** The load that each worker's server has reported recently. */
  servers: Record<string, ServerLoad>;
  /** If jobs take their GPUs from a pool, or a GPU is lent, these are the GPUs that were not left to others. */
  gpus_held?: GpuId[];
}

/** Says whether what a reading shows of a GPU can be the session's doing. */
export function isHeld({ gpus_held: held }: Pick<SessionReading, 'gpus_held'>, gpu: GpuId): boolean {
  return held?.includes(gpu) ?? true;
}

/** A tokenizer's counts for one attempt. */
export interface TokenCount {
  sample: number;
  attempt: number;
  /** This is `null` if the input is not text. */
  inputTokens: number | null;
  outputTokens: number;
  firstChunkTokens: number | null;
}

/** How hard benchtop itself had to work. */
export interface ClientLoad {
  /** The share of the time in which its event loop was not waiting. */
  client_busy_percent: number;
  /** How late its timers fired, on average. */
  client_delay_ms: number;
}

/** The figures of one second of measured time. */
export interface SecondStats extends HistoryPoint, ClientLoad {
  failed_per_s: number;
  /** Older sessions lack these. */
  ttft_p99_ms?: number | null;
  tpot_p99_ms?: number | null;
  latency_p99_ms?: number | null;
  in_flight: number;
}

/** A measurement taken outside the samples themselves. */
export type Observation =
  | { type: 'reading'; reading: SessionReading }
  | { type: 'second'; atMs: number; stats: SecondStats }
  | { type: 'server'; atMs: number; worker: string; load: StoredLoad }
  | ({ type: 'tokens' } & TokenCount)
  /** The highest of these is the attempt's peak. */
  | { type: 'job-memory'; sample: number; attempt: number; gpuMemoryMb: number };

/** Records what happens in a session. No call waits for the disk. */
export interface EventSink {
  attempt(attempt: Attempt): void;
  /** `atMs` backdates an event that was noticed late. */
  event(event: SessionEvent, atMs?: number): void;
  /** Lists jobs, or gives listed ones new ranks. It resolves once they would survive a crash. */
  jobs(jobs: ListedJob[]): Promise<void>;
  metrics(worker: string, batch: MetricBatch): void;
  observe(observation: Observation): void;
  /** Answers a query from what has been recorded so far. */
  inspect: Inspect;
  /** The disk has fallen so far behind that issuing must hold. */
  readonly behind: boolean;
}

/** Follows what a session records, without a say in it. */
export type SessionObserver = Partial<Pick<EventSink, 'attempt' | 'event' | 'metrics'>>;

export interface TimedEvent {
  atMs: number;
  event: SessionEvent;
}

export function eventsOf<Type extends SessionEvent['type']>(
  events: readonly TimedEvent[],
  type: Type,
): Extract<SessionEvent, { type: Type }>[] {
  return events
    .map(({ event }) => event)
    .filter((event): event is Extract<SessionEvent, { type: Type }> => event.type === type);
}

export interface TreeOwner {
  worker: string;
  /** The attempt that the tree serves, if it is a job. */
  job: JobAttempt | null;
  /** The GPUs that it was given. A job's may include other workers'. */
  gpus?: GpuId[];
}
