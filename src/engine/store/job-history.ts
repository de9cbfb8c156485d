import { type JobCurves, MAX_PAGE_ROWS } from '../protocol/inspect.js';
import type { StoredSeries } from '../protocol/metrics.js';
import type { Db } from './schema.js';

const JOBS_KEPT = 1000;
const NAMES_KEPT = 16;
const POINTS_KEPT = 256;

interface Curve {
  timesMs: number[];
  values: number[];
  /** The least time between two points. The latest point is exempt. */
  gapMs: number;
}

/** The history of each job's metrics, for the jobs that printed last. A long curve is thinned, so memory is bounded. */
export class JobHistory {
  private readonly jobs = new Map<number, { attempt: number; curves: Map<string, Curve> }>();
  private readonly lastAttempt: ReturnType<Db['prepare']>;

  constructor(db: Db) {
    this.lastAttempt = db
      .prepare('SELECT attempt, issued_ms FROM attempts WHERE sample = ? ORDER BY attempt DESC LIMIT 1')
      .raw();
  }

  add({ name, last, job }: StoredSeries, atMs: number): void {
    if (job === undefined || last === null) return;
    const known = this.jobs.get(job.sample);
    const history = known?.attempt === job.attempt ? known : { attempt: job.attempt, curves: new Map<string, Curve>() };
    // The map's order says which job has been silent for longest.
    this.jobs.delete(job.sample);
    this.jobs.set(job.sample, history);
    if (this.jobs.size > JOBS_KEPT) this.jobs.delete(this.jobs.keys().next().value as number);
    const { curves } = history;
    if (!curves.has(name) && curves.size < NAMES_KEPT) curves.set(name, { timesMs: [], values: [], gapMs: 0 });
    const curve = curves.get(name);
    if (curve !== undefined) extend(curve, atMs, last);
  }

  /** Leaves out the jobs whose last attempt has no history. */
  read(ids: number[], count: number): JobCurves[] {
    return ids.slice(0, MAX_PAGE_ROWS).flatMap((id) => {
      const history = this.jobs.get(id);
      const [attempt, issuedMs = 0] = ((history && this.lastAttempt.get([id])) ?? []) as number[];
      if (history === undefined || history.attempt !== attempt) return [];
      const metrics = [...history.curves].map(([name, { timesMs, values }]) => {
        const points = evenly([...values.entries()], count).map(([index, value]): [number, number] => [
          Math.max(0, Math.round((timesMs[index] ?? 0) - issuedMs) / 1000),
          value,
        ]);
        return { name, points };
      });
      return { id, metrics };
    });
  }
}

function extend(curve: Curve, atMs: number, value: number): void {
  const { timesMs, values } = curve;
  const replacesLatest = (timesMs.at(-1) ?? 0) - (timesMs.at(-2) ?? Number.NEGATIVE_INFINITY) < curve.gapMs;
  const index = timesMs.length - Number(replacesLatest);
  timesMs[index] = atMs;
  values[index] = value;
  if (timesMs.length <= POINTS_KEPT) return;
  curve.timesMs = evenly(timesMs, POINTS_KEPT / 2);
  curve.values = evenly(values, POINTS_KEPT / 2);
  curve.gapMs = (atMs - (timesMs[0] ?? atMs)) / (POINTS_KEPT / 2);
}

/** Picks at most `count` items at even distances, with the first and the last among them. */
function evenly<Item>(items: Item[], count: number): Item[] {
  if (items.length <= count) return items;
  const step = (items.length - 1) / Math.max(1, count - 1);
  return Array.from({ length: count }, (_, index) => items[Math.round(index * step)] as Item);
}
