import type { IdRanges } from '../util/id-ranges.js';
import type { SampleError, SampleStatus } from './attempt.js';
import type { Job } from './jobs.js';
import type { JobAttempt } from './metrics.js';

/* What a client may ask besides the snapshot. No answer grows with the length of the session. */

export const MAX_PAGE_ROWS = 200;
export const MAX_DETAIL_LENGTH = 64 * 1024;

/** Values at even steps of time, oldest first. `null` is a stretch without one. */
export type Track = (number | null)[];

export interface Mark {
  at_s: number;
  kind: 'pause' | 'hold' | 'stop' | 'resume' | 'kill' | 'restart' | 'cancel' | 'died' | 'stage';
  /** This is `null` for the whole session. */
  worker: string | null;
  /** A death's cause, or a stage's load. */
  note: string | null;
}

/** The whole session on one axis of time. It includes start-up and pauses, but not the wait for a `continue`. */
export interface History {
  span_s: number;
  /** The time that each value covers. The last may be cut short. */
  step_s: number;
  /** These are `null` while no sample could run. The latencies are means of each second's median. */
  samples_per_s: Track;
  failed_per_s: Track;
  output_tokens_per_s: Track;
  in_flight: Track;
  ttft_ms: Track;
  tpot_ms: Track;
  latency_ms: Track;
  /** What the servers say: the sum of their queues, and the fullest cache. */
  waiting: Track;
  kv_cache_percent: Track;
  /** The mean utilization, and the peak of memory. */
  gpus: { gpu_id: number; host?: string; util_percent: Track; memory_used_mb: Track }[];
  /** The latest few hundred marks. */
  marks: Mark[];
}

/** `failed` includes cancelled samples. `failed` and `ended` start with the highest id, and `in-flight` with the oldest. */
export type SampleList = 'queued' | 'in-flight' | 'failed' | 'slowest' | 'ended';

export interface SampleRow {
  id: number;
  attempt: number;
  /** A `dropped` sample is queued, and will be cancelled when its turn comes. */
  status: SampleStatus | 'queued' | 'dropped' | 'in-flight';
  worker: string | null;
  /** Its latency, or its age while in flight. */
  duration_ms: number | null;
  /** Output tokens; while in flight, the text chunks so far. */
  tokens: number | null;
  /** The start of its input, on one line. */
  preview: string;
  error: SampleError | null;
}

export interface SamplePage {
  rows: SampleRow[];
  more: boolean;
}

export interface AttemptDetail {
  attempt: number;
  worker: string;
  /** The node that ran it, in a session on several machines. */
  host?: string;
  status: SampleStatus | 'in-flight';
  disturbed: boolean;
  error: SampleError | null;
  /** Milliseconds since 1970. */
  planned_at: number;
  /** These count from `planned_at`. */
  sent_ms: number | null;
  first_chunk_ms: number | null;
  last_chunk_ms: number | null;
  ended_ms: number | null;
  chunks: number;
  longest_gap_ms: number | null;
  input_tokens: number | null;
  output_tokens: number | null;
  exit_code: number | null;
  peak_gpu_memory_mb: number | null;
  log: string | null;
}

/** Its texts are raw, so they need cleaning for a terminal. They are cut at `MAX_DETAIL_LENGTH`, with an ellipsis. */
export interface SampleDetail {
  id: number;
  row: number;
  /** A prompt, chat messages as "role: text", or JSON. */
  input: string;
  /** The output of the last attempt, or `null` until that has ended. */
  output: string | null;
  metrics: Record<string, number | null>;
  /** The last twenty attempts, oldest first. */
  attempts: AttemptDetail[];
}

export interface TreeProcess {
  pid: number;
  /** The depth is 0 for the first process and for orphans. */
  depth: number;
  /** The name has no arguments, since they may hold secrets. */
  name: string;
  /** The kernel's letter: R, S, D or T. */
  state: string;
  memory_rss_mb: number | null;
}

export interface WorkerDetail {
  /** The command as it was last started. For jobs, it has its placeholders. */
  command: string | null;
  /** The last fifty times that it went down, oldest first. */
  downs: { at_s: number; note: string }[];
  /** Its first `[METRICS]` names, on the axis of `History`. For jobs, they are those of `metrics_job`. */
  metrics: { name: string; values: Track }[];
  /** Parents before their children. */
  processes: TreeProcess[];
}

/** A sort by a metric, a param, or one of the fields that `benchtop jobs --sort` takes. */
export interface JobSort {
  name: string;
  descending: boolean;
}

/** A stretch of the table of jobs. Unsorted, the table has the ended jobs, then the running ones, and then the queue. */
export interface JobPage {
  jobs: Job[];
  /** The position of the first of `jobs` in the whole table. */
  offset: number;
  total: number;
  /** The first and the last job of the whole table, if it has any. */
  ends: Job[];
  params: string[];
  metrics: string[];
  sortNames: string[];
}

/** The history of each metric of a job's last attempt. The times are on the job's own clock. */
export interface JobCurves {
  id: number;
  metrics: { name: string; points: [atS: number, value: number][] }[];
}

/** What only a live engine knows about its queue. */
export interface QueueFacts {
  /** The attempts that wait to follow an earlier one. */
  upcoming: JobAttempt[];
  /** The ids of the jobs that have not succeeded, and that this run of the session does not take up. */
  leftOut: IdRanges;
}

export const NO_QUEUE: QueueFacts = { upcoming: [], leftOut: [] };

interface Queries {
  /** A track has at most `points` values. */
  history: { query: { points: number }; answer: History };
  samples: { query: { list: SampleList; offset: number; count: number }; answer: SamplePage };
  sample: { query: { id: number }; answer: SampleDetail | null };
  /** A live engine fills in `job`. */
  worker: { query: { id: string; points: number; job?: JobAttempt }; answer: WorkerDetail };
  /**
   * The page has the job `around` in its middle. Without that, it starts at the top, or in the unsorted table of a live
   * session, has the running jobs in its middle. A live engine fills in `queue`.
   */
  jobs: {
    query: { sort: JobSort | null; around: number | null; count: number; queue?: QueueFacts };
    answer: JobPage;
  };
  /** The last line of a worker's log, without secrets. Only a live engine knows them, so any other answer is `null`. */
  'log-line': { query: { worker: string }; answer: string | null };
  queue: { query: object; answer: QueueFacts };
  curves: { query: { ids: number[]; points: number }; answer: JobCurves[] };
  /** This is `curves` under a second name, since a screen has one query open on each topic. */
  sparklines: Queries['curves'];
}

export type Topic = keyof Queries;
export type Query<About extends Topic = Topic> = { [Each in Topic]: { about: Each } & Queries[Each]['query'] }[About];
export type QueryResult<About extends Topic = Topic> = Queries[About]['answer'];
export type Inspect = <Asked extends Query>(query: Asked) => Promise<QueryResult<Asked['about']>>;
