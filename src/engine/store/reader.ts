import { withRampSpans } from '../metrics/ramp-spans.js';
import type { TimeSpan } from '../metrics/timeline.js';
import type { SampleError, SampleStatus } from '../protocol/attempt.js';
import type { SecondStats, SessionReading, TimedEvent } from '../protocol/events.js';
import type { ListedJob } from '../protocol/jobs.js';
import type { MetricSeries, StoredLoad, StoredSeries } from '../protocol/metrics.js';
import { type Blob, type Db, doublesOf } from './schema.js';

/** Returns how many jobs are listed, and those that were added or moved. Files before format 3 list none. */
export function readChangedJobs(db: Db): { listed: number; changed: Omit<ListedJob, 'input'>[] } {
  if (db.prepare("SELECT 1 FROM sqlite_master WHERE name = 'jobs'").all().length === 0)
    return { listed: 0, changed: [] };
  const [listed] = db.prepare('SELECT count(*) FROM jobs').raw().get() as [number];
  const query = 'SELECT sample, rank, request FROM jobs WHERE request IS NOT NULL OR rank != sample ORDER BY sample';
  const rows = db.prepare(query).raw().all() as [number, number, string | null][];
  return {
    listed,
    changed: rows.map(([sample, rank, request]) => ({ sample, rank, request: JSON.parse(request ?? 'null') })),
  };
}

export function* readMetrics(db: Db): Generator<MetricSeries> {
  for (const { data } of jsonRows(db, 'metrics')) {
    const { job: _, ...series }: StoredSeries = JSON.parse(data);
    yield series;
  }
}

export function readMetricNames(db: Db): string[] {
  const rows = db.prepare("SELECT DISTINCT json_extract(data, '$.name') FROM metrics").raw().all() as [string][];
  return rows.flat();
}

/** Returns one more than the highest id of a sample, without counting them. */
export function readNextSample(db: Db): number {
  return (db.prepare('SELECT coalesce(max(sample) + 1, 0) FROM attempts').raw().get() as [number])[0];
}

/** SQLite sorts in memory all the rows that it groups, so it is given only this many at a time. */
const GROUPED_ROWS = 10_000;

type StageExtent = [fromMs: number, toMs: number, cutOff: 0 | 1];

/** The first issue and the last end of each stage. A job that a crash cut off lasted until its run's last measured second. */
export function readStageSpans(db: Db, events: readonly TimedEvent[]): Map<number, TimeSpan> {
  const [lastRow] = db.prepare('SELECT coalesce(max(rowid), 0) FROM attempts').raw().get() as [number];
  // The plus keeps SQLite from using the index of samples instead of the range of rows.
  const query = `SELECT stage, min(issued_ms), max(coalesce(ended_ms, issued_ms)), max(status IS NULL AND log IS NOT NULL)
    FROM attempts WHERE rowid > ? AND rowid <= ? AND +sample >= 0 GROUP BY stage`;
  const statement = db.prepare(query).raw();
  const stages = new Map<number, StageExtent>();
  for (let after = 0; after < lastRow; after += GROUPED_ROWS) {
    for (const [stage, ...own] of statement.all([after, after + GROUPED_ROWS]) as [number, ...StageExtent][]) {
      const [fromMs, toMs, cutOff] = stages.get(stage) ?? own;
      stages.set(stage, [Math.min(fromMs, own[0]), Math.max(toMs, own[1]), cutOff || own[2]]);
    }
  }
  const spans = new Map(
    [...stages]
      .sort(([a], [b]) => a - b)
      .map(([stage, [fromMs, toMs, cutOff]]) => [
        stage,
        { fromMs, toMs: Math.max(toMs, cutOff && runEndMs(db, fromMs)) },
      ]),
  );
  return withRampSpans(spans, events);
}

/** Returns the time of the last measured second of the run that was under way at `atMs`. */
export function runEndMs(db: Db, atMs: number): number {
  const nextRun = "SELECT min(at_ms) FROM events WHERE type = 'opened' AND at_ms > :atMs";
  const query = `SELECT max(at_ms) FROM pulses WHERE at_ms < coalesce((${nextRun}), 1e15)`;
  return (db.prepare(query).raw().get({ atMs }) as [number | null])[0] ?? 0;
}

export function readEvents(db: Db): TimedEvent[] {
  return Array.from(jsonRows(db, 'events'), ({ at_ms, data }) => ({ atMs: at_ms, event: JSON.parse(data) }));
}

export function* readReadings(db: Db): Generator<SessionReading> {
  for (const { data } of jsonRows(db, 'readings')) yield JSON.parse(data);
}

export function* readSecondStats(db: Db): Generator<{ atMs: number; stats: SecondStats }> {
  for (const { at_ms, data } of jsonRows(db, 'pulses')) yield { atMs: at_ms, stats: JSON.parse(data) };
}

export function* readServerLoads(db: Db): Generator<{ atMs: number; worker: string; load: StoredLoad }> {
  for (const { at_ms, worker, data } of jsonRows(db, 'server_loads'))
    yield { atMs: at_ms, worker, load: JSON.parse(data) };
}

type JsonRow = { at_ms: number; worker: string; data: string };

function jsonRows(db: Db, table: string): Iterable<JsonRow> {
  return db.prepare(`SELECT * FROM ${table} ORDER BY rowid`).iterate() as Iterable<JsonRow>;
}

export interface AttemptTimes {
  sample: number;
  attempt: number;
  worker: string;
  /** These two are `null` if the engine died while it was in flight. */
  status: SampleStatus | null;
  endedMs: number | null;
  issuedMs: number;
  sentMs: number | null;
  chunkMs: Float64Array;
  outputTokens: number | null;
  error: SampleError | null;
}

type Stored = Omit<AttemptTimes, 'chunkMs' | 'error'> & { chunkMs: Blob; error: string | null };

/** Every attempt after the warm-up, also those that a later one replaced, in the order of their issue. */
export function* readAttemptTimes(db: Db): Generator<AttemptTimes> {
  const query = `SELECT sample, attempt, worker, status, ended_ms AS endedMs, issued_ms AS issuedMs, sent_ms AS sentMs,
    chunk_ms AS chunkMs, output_tokens AS outputTokens, error FROM attempts WHERE sample >= 0 ORDER BY issued_ms`;
  for (const row of db.prepare(query).iterate() as Iterable<Stored>)
    yield { ...row, chunkMs: doublesOf(row.chunkMs), error: JSON.parse(row.error ?? 'null') };
}
