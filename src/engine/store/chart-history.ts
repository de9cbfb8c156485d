import type { SecondStats, SessionEvent, SessionReading } from '../protocol/events.js';
import { type GpuId, gpuHost, gpuIdOn, gpuIndex } from '../protocol/gpu-id.js';
import type { History, Mark, Track, WorkerDetail } from '../protocol/inspect.js';
import { describeLoad } from '../protocol/load.js';
import type { JobAttempt, StoredSeries } from '../protocol/metrics.js';
import { DownsampledSeries } from './downsampled-series.js';
import { JobHistory } from './job-history.js';
import { MetricTracks } from './metric-tracks.js';
import type { Db } from './schema.js';

const MARKS_KEPT = 500;
const DOWNS_KEPT = 50;
const MARKED_VERBS = ['pause', 'hold', 'stop', 'resume', 'kill', 'restart', 'cancel'] as const;

type Table = 'events' | 'pulses' | 'readings' | 'metrics';

interface WorkerHistory {
  command: string | null;
  downs: WorkerDetail['downs'];
}

/** The p99 of each timing, in the worst second that a value covers. */
export type Tails = Record<'ttft' | 'tpot' | 'latency', Track>;

export type Place = ChartHistory['place'];

/** The history behind the charts, in bounded memory. It follows `events.db`, of a live session or an ended one. */
export class ChartHistory {
  readonly jobs: JobHistory;
  private readonly tracks = new DownsampledSeries();
  private readonly metrics: MetricTracks;
  private readonly marks: Mark[] = [];
  private readonly workers = new Map<string, WorkerHistory>();
  private readonly gpuIds = new Set<GpuId>();
  /** When each run of the session started, and where on the axis it starts and ends. */
  private readonly runs: { atMs: number; atS: number; endS: number }[] = [];
  private readonly lastRows: Record<Table, number> = { events: 0, pulses: 0, readings: 0, metrics: 0 };
  private readonly readers = new Map<Table, ReturnType<Db['prepare']>>();
  private lastReading: { atS: number; gapS: number } | null = null;
  /** The start times of the configurations whose first second has not been read yet. */
  private configStartsMs: number[] = [];
  private hasSecond = false;
  private command: string | null = null;
  private load: string | null = null;
  private reopened = false;

  constructor(private readonly db: Db) {
    this.metrics = new MetricTracks(db, this.tracks);
    this.jobs = new JobHistory(db);
  }

  /** Reads up to `limit` new rows of each table. Returns whether there may be more. */
  catchUp(limit: number): boolean {
    // The events lay out the axis, so they come first.
    while (this.follow<SessionEvent>('events', limit, (event, atMs) => this.takeEvent(event, atMs)));
    return [
      this.follow<SecondStats>('pulses', limit, (second, atMs) => this.takeSecond(second, atMs)),
      this.follow<SessionReading>('readings', limit, (reading, atMs) => this.takeReading(reading, this.place(atMs))),
      this.follow<StoredSeries>('metrics', limit, (series, atMs, worker) => {
        this.metrics.add(worker, series, atMs, this.place(atMs));
        this.jobs.add(series, atMs);
      }),
    ].includes(true);
  }

  history(points: number): History {
    const read = (name: string): Track => this.tracks.read(name, points);
    return {
      span_s: this.tracks.spanS,
      step_s: this.tracks.stepS(points),
      samples_per_s: read('samples_per_s'),
      failed_per_s: read('failed_per_s'),
      output_tokens_per_s: read('output_tokens_per_s'),
      in_flight: read('in_flight'),
      ttft_ms: read('ttft_ms'),
      tpot_ms: read('tpot_ms'),
      latency_ms: read('latency_ms'),
      waiting: read('waiting'),
      kv_cache_percent: read('kv_cache_percent'),
      gpus: [...this.gpuIds].map((id) => ({
        gpu_id: gpuIndex(id),
        host: gpuHost(id),
        util_percent: read(`util ${id}`),
        memory_used_mb: read(`memory ${id}`),
      })),
      marks: this.marks,
    };
  }

  tails(points: number): Tails {
    const read = (timing: keyof Tails): Track => this.tracks.read(`${timing}_p99_ms`, points);
    return { ttft: read('ttft'), tpot: read('tpot'), latency: read('latency') };
  }

  worker(id: string, points: number, job?: JobAttempt): WorkerDetail {
    const { command, downs } = this.historyOf(id);
    return { command: command ?? this.command, downs, metrics: this.metrics.read(id, points, job), processes: [] };
  }

  private follow<Data>(table: Table, limit: number, take: (data: Data, atMs: number, worker: string) => void): boolean {
    const reader = this.readers.get(table) ?? this.db.prepare(`SELECT rowid, * FROM ${table} WHERE rowid > ? LIMIT ?`);
    this.readers.set(table, reader);
    const rows = reader.all([this.lastRows[table], limit]) as {
      rowid: number;
      at_ms: number;
      data: string;
      worker: string;
    }[];
    for (const { rowid, at_ms, data, worker } of rows) {
      take(JSON.parse(data), at_ms, worker);
      this.lastRows[table] = rowid;
    }
    return rows.length === limit;
  }

  /** Returns where a recorded time lies on the axis, in seconds. */
  place(atMs: number): number {
    const run = this.runs.findLast((each) => each.atMs <= atMs) ?? this.runs[0];
    // A run's first reading may be older than the run, and must not stretch the run before it.
    return run === undefined ? 0 : Math.max(0, Math.min(run.endS, run.atS + (atMs - run.atMs) / 1000));
  }

  private takeEvent(event: SessionEvent, atMs: number): void {
    if (event.type === 'opened') {
      const startS = this.endOfRunBefore(atMs);
      this.endRun(startS);
      this.runs.push({ atMs, atS: startS, endS: Number.POSITIVE_INFINITY });
      this.command = event.command;
      this.reopened = true;
    }
    const atS = this.place(atMs);
    this.tracks.reach(atS);
    if (event.type === 'ended') this.endRun(atS);
    const mark = (kind: Mark['kind'], worker: string | null, note: string | null): void =>
      keepLast(this.marks, { at_s: atS, kind, worker, note }, MARKS_KEPT);
    if (event.type === 'config-started') this.configStartsMs.push(atMs);
    if (event.type === 'spawned') this.historyOf(event.worker).command = event.command;
    if (event.type === 'stage') {
      const load = describeLoad(event.load);
      // Each run of a session starts a stage, and a queue may be reopened for every job.
      if (event.stage > 0 && !(this.reopened && load === this.load)) mark('stage', null, load);
      this.load = load;
      this.reopened = false;
    }
    if (event.type === 'control')
      for (const verb of MARKED_VERBS) if (verb === event.verb) mark(verb, event.worker, null);
    if (event.type !== 'worker' || event.note === null) return;
    keepLast(this.historyOf(event.worker).downs, { at_s: atS, note: event.note }, DOWNS_KEPT);
    if (event.died) mark('died', event.worker, event.note);
  }

  private endRun(atS: number): void {
    const run = this.runs.at(-1);
    if (run !== undefined) run.endS = atS;
  }

  /** A run that crashed has no last event, but it has the figures of its last second. */
  private endOfRunBefore(atMs: number): number {
    if (this.runs.length === 0) return 0;
    const [lastMs] = this.db.prepare('SELECT max(at_ms) FROM pulses WHERE at_ms < ?').raw().get([atMs]) as (
      | number
      | null
    )[];
    return Math.max(this.tracks.spanS, this.place(lastMs ?? 0));
  }

  private takeSecond(second: SecondStats, atMs: number): void {
    const atS = this.place(atMs);
    // A second of measured time runs on across a restart, so a configuration has only a part of its first one.
    const isPartial = this.hasSecond && (this.configStartsMs[0] ?? atMs) < atMs;
    this.configStartsMs = this.configStartsMs.filter((startMs) => startMs >= atMs);
    this.hasSecond = true;
    // A mean of tails would hide the spikes that they are there to show.
    for (const [name, value] of Object.entries(isPartial ? { in_flight: second.in_flight } : second))
      this.tracks.add(name, atS - 1, atS, value, name.endsWith('_p99_ms') ? 'peak' : 'mean');
  }

  private takeReading({ gpus, servers }: SessionReading, atS: number): void {
    // A reading stands for the time since the one before, unless the sampler was away.
    const gapS = atS - (this.lastReading?.atS ?? 0);
    const fromS = atS - Math.min(gapS, Math.max(1, 2 * (this.lastReading?.gapS ?? gapS)));
    this.lastReading = { atS, gapS };
    for (const { host, gpu_id, util_percent, peak_memory_used_mb } of gpus) {
      const id = gpuIdOn(host, gpu_id);
      this.gpuIds.add(id);
      this.tracks.add(`util ${id}`, fromS, atS, util_percent);
      this.tracks.add(`memory ${id}`, fromS, atS, peak_memory_used_mb, 'peak');
    }
    const queues = Object.values(servers).flatMap(({ waiting }) => waiting ?? []);
    const caches = Object.values(servers).flatMap(({ kv_cache_percent }) => kv_cache_percent ?? []);
    this.tracks.add('waiting', fromS, atS, queues.length === 0 ? null : queues.reduce((sum, each) => sum + each));
    this.tracks.add('kv_cache_percent', fromS, atS, caches.length === 0 ? null : Math.max(...caches), 'peak');
  }

  private historyOf(worker: string): WorkerHistory {
    const history = this.workers.get(worker) ?? { command: null, downs: [] };
    this.workers.set(worker, history);
    return history;
  }
}

function keepLast<Item>(items: Item[], item: Item, count: number): void {
  if (items.push(item) > count) items.shift();
}
