import type { WorkerDetail } from '../protocol/inspect.js';
import type { JobAttempt, StoredSeries } from '../protocol/metrics.js';
import type { DownsampledSeries } from './downsampled-series.js';
import type { Db } from './schema.js';

const NAMES_TRACKED = 16;

interface MetricSource {
  job: JobAttempt | undefined;
  names: Set<string>;
}

/** The charts of `[METRICS]` values. Each job has its own, which are dropped once a later job on its worker prints. */
export class MetricTracks {
  /** For each worker, its own process or its recent jobs, by the prefix of their tracks. */
  private readonly workers = new Map<string, Map<string, MetricSource>>();
  private readonly endOf: ReturnType<Db['prepare']>;

  constructor(
    private readonly db: Db,
    private readonly tracks: DownsampledSeries,
  ) {
    this.endOf = db.prepare('SELECT ended_ms FROM attempts WHERE sample = ? AND attempt = ?').raw();
  }

  add(worker: string, { name, sum, count, job }: StoredSeries, atMs: number, atS: number): void {
    const sources = this.workers.get(worker) ?? new Map<string, MetricSource>();
    this.workers.set(worker, sources);
    const prefix = prefixOf(worker, job);
    if (!sources.has(prefix)) this.dropEnded(sources, atMs);
    const source = sources.get(prefix) ?? { job, names: new Set() };
    sources.set(prefix, source);
    if (source.names.size < NAMES_TRACKED) source.names.add(name);
    if (source.names.has(name) && count > 0) this.tracks.add(prefix + name, atS - 0.001, atS, sum / count);
  }

  /** Without `job`, a worker of jobs shows the one that ended last, or that was running when the engine died. */
  read(worker: string, points: number, job?: JobAttempt): WorkerDetail['metrics'] {
    const sources = this.workers.get(worker);
    if (sources === undefined) return [];
    const runsJobs = job !== undefined || [...sources.values()].some((each) => each.job);
    const prefix = prefixOf(worker, runsJobs ? (job ?? this.lastJob(worker)) : undefined);
    const names = [...(sources.get(prefix)?.names ?? [])];
    return names.map((name) => ({ name, values: this.tracks.read(prefix + name, points) }));
  }

  private dropEnded(sources: Map<string, MetricSource>, atMs: number): void {
    for (const [prefix, { job, names }] of sources) {
      const [endedMs] = ((job && this.endOf.get([job.sample, job.attempt])) ?? []) as (number | null)[];
      if ((endedMs ?? atMs) >= atMs) continue;
      for (const name of names) this.tracks.drop(prefix + name);
      sources.delete(prefix);
    }
  }

  private lastJob(worker: string): JobAttempt | undefined {
    const order = 'ended_ms DESC NULLS FIRST, issued_ms';
    const rows = this.db.prepare(`SELECT sample, attempt FROM attempts WHERE worker = ? ORDER BY ${order} LIMIT 1`);
    return (rows.all([worker]) as JobAttempt[])[0];
  }
}

function prefixOf(worker: string, job: JobAttempt | undefined): string {
  return job ? `${worker}/${job.sample}.${job.attempt} ` : `${worker} `;
}
