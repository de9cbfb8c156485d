import type { SampleError, SampleStatus } from '../protocol/attempt.js';
import { type GpuId, gpuIndexesOn } from '../protocol/gpu-id.js';
import { NO_QUEUE, type QueueFacts } from '../protocol/inspect.js';
import { type Job, type JobState, wasRequeued } from '../protocol/jobs.js';
import { nowMs } from '../util/clock.js';
import { IdMap } from '../util/id-map.js';
import { inRanges } from '../util/id-ranges.js';
import { stringifyExact } from '../util/json-exact.js';
import { isRecord } from '../util/values.js';
import { JobRowReader, type JobRows } from './job-row-reader.js';
import { INTERRUPTED } from './sample-reader.js';
import type { Db } from './schema.js';

const NOT_RUN = { kind: 'not_run', message: 'an earlier run ended before it; to run it, use benchtop continue' };

/** A job as its listing and its last attempt describe it. One that has never been issued has attempt 0. */
export interface JobRecord extends Pick<Job, 'id' | 'params' | 'metrics' | 'worker'> {
  rank: number;
  attempt: number;
  /** How many of its attempts ended in the queue. */
  withdrawals: number;
  status: SampleStatus | null;
  issuedMs: number;
  durationS: number | null;
  error: SampleError | null;
  gpus: GpuId[] | null;
  host: string | null;
  peakMb: number | null;
}

/** Jobs, and the names of all the session's params and metrics. */
export interface JobResults {
  jobs: Job[];
  params: string[];
  metrics: string[];
}

/** Returns a session's jobs in the order of their ids. In a session that is not `live`, none is running. */
export function readJobs(db: Db, live: boolean, queue: QueueFacts = NO_QUEUE): JobResults {
  const table = new JobTable(db, live);
  table.update(queue);
  const jobs = table.records.inOrderOfIds().map((record) => table.jobOf(record));
  return { jobs, params: [...table.paramNames], metrics: [...table.metricNames] };
}

/** Every job of a session, from `events.db` of any format. An update reads only what has changed. */
export class JobTable {
  readonly records = new IdMap<JobRecord>();
  readonly paramNames = new Set<string>();
  /** The names of `--metric` come first, in the order of the flags, even if no job has printed them. */
  readonly metricNames: Set<string>;
  private readonly reader: JobRowReader;
  /** When each run of the session started, and the GPUs of its workers. */
  private readonly runs: [atMs: number, gpus: GpuId[][]][];
  private readonly unended = new Set<number>();
  private upcoming = new Map<number, number>();
  private leftOut: QueueFacts['leftOut'] = [];

  constructor(
    private readonly db: Db,
    private readonly live: boolean,
  ) {
    this.reader = new JobRowReader(db);
    const opened = db.prepare("SELECT at_ms, data ->> 'gpus' FROM events WHERE type = 'opened' ORDER BY rowid");
    this.runs = (opened.raw().all() as [number, string][]).map(([atMs, gpus]) => [atMs, JSON.parse(gpus)]);
    const asked = db.prepare("SELECT value FROM events, json_each(data, '$.metrics') WHERE events.type = 'workload'");
    this.metricNames = new Set((asked.raw().all() as [string][]).flat());
  }

  /** Returns whether jobs were listed or moved, and whether anything else has changed. */
  update({ upcoming, leftOut }: QueueFacts): { moved: boolean; changed: boolean } {
    this.leftOut = leftOut;
    this.upcoming = new Map(upcoming.map(({ sample, attempt }) => [sample, attempt]));
    // A live engine writes meanwhile, and the tables must be read as of one moment.
    return this.db.transaction(() => this.readChanges())();
  }

  stateOf({ id, attempt, status, error, issuedMs }: JobRecord): JobState {
    const isRequeued = this.live && wasRequeued(error?.kind);
    if (attempt === 0 || isRequeued || (this.upcoming.get(id) ?? 0) > attempt) return 'queued';
    // An attempt that an earlier run left unended was lost in a crash.
    return status ?? (this.live && issuedMs >= (this.runs.at(-1)?.[0] ?? 0) ? 'running' : 'cancelled');
  }

  /** The job has yet to run, but only `continue` will run it. */
  isLeftOut(record: JobRecord): boolean {
    const { id } = record;
    if (this.stateOf(record) !== 'queued' || this.upcoming.has(id)) return false;
    return inRanges(this.leftOut, id);
  }

  jobOf(record: JobRecord): Job {
    const { id, params, metrics, status, durationS, attempt } = record;
    const state = this.stateOf(record);
    const withdrawn = status === 'cancelled' && durationS === null;
    const placed = state !== 'queued' && !withdrawn;
    const ended = state !== 'queued' && state !== 'running';
    return {
      id,
      state,
      params,
      metrics,
      ...(placed && record.host !== null && { host: record.host }),
      gpus: placed ? gpuIndexesOn(record.host ?? undefined, record.gpus ?? this.workerGpus(record)) : [],
      duration_s: state === 'running' ? Math.round(nowMs() - record.issuedMs) / 1000 : ended ? durationS : null,
      peak_gpu_memory_mb: record.peakMb,
      error: ended ? (status === null ? INTERRUPTED : record.error) : this.isLeftOut(record) ? NOT_RUN : null,
      worker: placed ? record.worker : null,
      attempts: attempt - record.withdrawals,
      progress_percent: null,
      waiting: null,
      stalled: false,
    };
  }

  private readChanges(): { moved: boolean; changed: boolean } {
    this.reader.peaksOf([...this.unended], (row) => this.takePeak(row));
    const changes = [
      this.reader.follow('attempts', (row) => this.takeAttempt(row)),
      this.reader.follow('sample_metrics', (row) => this.takeMetric(row)),
      this.reader.follow('job_memory', (row) => this.takePeak(row)),
    ];
    const moved = this.reader.follow('jobs', ([sample, rank, input]) => {
      this.recordOf(sample, input).rank = rank;
    });
    return { moved, changed: changes.includes(true) };
  }

  private workerGpus({ worker, issuedMs }: JobRecord): GpuId[] {
    return this.runs.findLast(([atMs]) => atMs <= issuedMs)?.[1][Number(worker?.slice(1))] ?? [];
  }

  private takeAttempt(row: JobRows['attempts']): void {
    const [sample, attempt, status, worker, issuedUs, durationUs, error, gpus, host, input] = row;
    const record = sample < 0 ? null : this.recordOf(sample, input);
    if (record === null || attempt < record.attempt) return;
    if (attempt > record.attempt && record.attempt > 0) Object.assign(record, { metrics: {}, peakMb: null });
    if (attempt > record.attempt && status === 'cancelled' && durationUs === null) record.withdrawals++;
    record.attempt = attempt;
    record.status = status;
    record.worker = worker;
    record.issuedMs = issuedUs / 1000;
    record.durationS = durationUs === null ? null : durationUs / 1e6;
    record.error = error;
    record.gpus = gpus;
    record.host = host;
    if (status === null) this.unended.add(sample);
    else this.unended.delete(sample);
  }

  private takeMetric([sample, atUs, name, value]: JobRows['sample_metrics']): void {
    const record = this.records.get(sample);
    if (record === undefined || atUs / 1000 < record.issuedMs) return;
    // A plain assignment to this name would set the prototype.
    if (name === '__proto__') record.metrics = { ...record.metrics, [name]: value };
    else record.metrics[name] = value;
    this.metricNames.add(name);
  }

  private takePeak([sample, attempt, peakMb]: JobRows['job_memory']): void {
    const record = this.records.get(sample);
    if (record?.attempt === attempt) record.peakMb = peakMb;
  }

  private recordOf(id: number, input: unknown): JobRecord {
    const known = this.records.get(id);
    if (known !== undefined) return known;
    const record: JobRecord = {
      id,
      params: paramsOf(input),
      metrics: {},
      worker: null,
      rank: id,
      attempt: 0,
      withdrawals: 0,
      status: null,
      issuedMs: 0,
      durationS: null,
      error: null,
      gpus: null,
      host: null,
      peakMb: null,
    };
    for (const name in record.params) this.paramNames.add(name);
    this.records.add(record);
    return record;
  }
}

export function paramsOf(input: unknown): Job['params'] {
  if (!isRecord(input)) return input === null ? {} : { line: textOf(input) };
  for (const name in input) if (typeof input[name] !== 'string') input[name] = textOf(input[name]);
  return input as Job['params'];
}

function textOf(value: unknown): string {
  return typeof value === 'string' ? value : stringifyExact(value);
}
