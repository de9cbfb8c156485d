import type { SampleError, SampleStatus } from './attempt.js';
import { HOST_LOST } from './hosts.js';

/** What a job needs of the GPUs. With `memory_mb`, it needs that much on each, and may share them. */
export interface GpuNeed {
  gpus: number;
  memory_mb: number | null;
}

/** A command of a job's own, with the folder and the whole environment of whoever added it. */
export interface JobCommand {
  argv: string[];
  cwd: string;
  env: Record<string, string>;
}

/** What `benchtop add` asks of a session. A job has either values for the session's command or a command of its own. */
export interface JobRequest {
  /** A request that is sent again with the same key adds no second job. */
  key: string;
  job: { values: Record<string, string> } | { command: JobCommand };
  /** What is left out here follows the session's flags. */
  need: Partial<GpuNeed>;
  first: boolean;
  /** The job that must succeed before this one runs. */
  after: number | null;
}

/** A row of the table `jobs`, which lists every job of an open queue, whether or not it has run. */
export interface ListedJob {
  sample: number;
  /** The job's input as JSON, as its attempts have it. For a command of its own, that is `{"command": "…"}`. */
  input: string;
  /** Queued jobs run in the order of their ranks, the lowest first. */
  rank: number;
  /** An added job keeps its request, with the secrets redacted. A job from the dataset has none. */
  request: JobRequest | null;
}

/** Why a queued job cannot start, as words that follow "waiting", such as "for a GPU with 40 GiB free". */
export interface WaitingJob {
  id: number;
  reason: string;
}

export type JobState = 'queued' | 'running' | SampleStatus;

/** A job as `benchtop jobs --json` prints it. Its keys are a contract with users' scripts. */
export interface Job {
  id: number;
  state: JobState;
  /** The job's row of the grid or the dataset, as text. A line of text is `line`, and a command is `command`. */
  params: Record<string, string>;
  /** The last value of each metric in its last attempt. `nan` and `inf` are `null`. */
  metrics: Record<string, number | null>;
  /** The node of its last attempt, in a session on several machines. `gpus` are that node's. */
  host?: string;
  gpus: number[];
  /** For a running job, this is the time so far. */
  duration_s: number | null;
  peak_gpu_memory_mb: number | null;
  error: Pick<SampleError, 'kind' | 'message'> | null;
  worker: string | null;
  attempts: number;
  /** The percentage of the tqdm bar that a running job last printed. */
  progress_percent: number | null;
  waiting: WaitingJob['reason'] | null;
  /** A running job has been silent and idle for the time of `--stall`. */
  stalled: boolean;
}

/** The kinds of error with which benchtop itself ends or withdraws a job. All of them have the status `cancelled`. */
export const JOB_ENDINGS = {
  /** The job was ended to be run again, so it is queued. */
  requeued: 'requeued',
  /** The user took it out of the queue. */
  removed: 'removed',
  /** The job that it was added `--after` did not succeed. */
  dependencyFailed: 'dependency_failed',
  /** The session was reopened with too few GPUs for it. */
  doesNotFit: 'does_not_fit',
} as const;

/** Says whether an attempt that ended with this kind of error was put back into the queue. */
export function wasRequeued(kind: string | null | undefined): boolean {
  return kind === JOB_ENDINGS.requeued || kind === HOST_LOST;
}

/** These end a job that is still queued. */
export const WITHDRAWALS: string[] = [JOB_ENDINGS.removed, JOB_ENDINGS.dependencyFailed, JOB_ENDINGS.doesNotFit];
