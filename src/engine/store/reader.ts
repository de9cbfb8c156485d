import { fewestTokensIn } from '../metrics/prompt-length.js';
import { withRampSpans } from '../metrics/ramp-spans.js';
import type { TimeSpan } from '../metrics/timeline.js';
import type { EndedSample, SampleError, SampleStatus } from '../protocol/attempt.js';
import type { SecondStats, SessionReading, TimedEvent } from '../protocol/events.js';
import { type ListedJob, WITHDRAWALS } from '../protocol/jobs.js';
import type { MetricSeries, StoredLoad, StoredSeries } from '../protocol/metrics.js';
import { parseExact } from '../util/json-exact.js';
import { type Blob, bytesOf, type Db, doublesOf } from './schema.js';

/** A sample as its last attempt left it. */
export interface SampleRecord extends EndedSample {
  row: number;
  /** This is `null` on one machine, and files before format 4 lack it. */
  host?: string | null;
  exit_code: number | null;
  log: string | null;
  peak_gpu_memory_mb: number | null;
  metrics: Record<string, number | null>;
  chunk_ms: Float64Array;
  input: unknown;
  /** A lower bound on the tokens that were sent. */
  fewest_input_tokens: number;
}

/** A row as it is stored, where `metrics` and `error` are JSON. */
export interface AttemptRow
  extends Omit<
    SampleRecord,
    'status' | 'disturbed' | 'metrics' | 'error' | 'chunk_ms' | 'input' | 'output' | 'fewest_input_tokens'
  > {
  status: SampleStatus | null;
  disturbed: number;
  metrics: string | null;
  error: string | null;
  chunk_ms: Blob;
  input: Blob;
  output: Blob;
}

export const INTERRUPTED: SampleError = { kind: 'interrupted', message: 'the engine died while it was in flight' };

/** Selects the attempts of some stages in a row, none of which has a sample below `fromSample`. */
interface SomeStages {
  stages: [first: number, last: number];
  fromSample: number;
}

/** Every sample, or those of some stages, in the order of the ids. One that was in flight at a crash counts as cancelled. */
export function* readSamples(db: Db, some?: SomeStages): Generator<SampleRecord> {
  const metrics = `SELECT group_concat(name || ':' || value)
    FROM sample_metrics WHERE sample = a.sample AND at_ms >= a.issued_ms`;
  const peak = 'SELECT peak_gpu_memory_mb FROM job_memory WHERE sample = a.sample AND attempt = a.attempt';
  // A job that was taken out of the queue has a row for that, but was not tried.
  const kinds = WITHDRAWALS.map((kind) => `'${kind}'`).join();
  const withdrawn = `SELECT count(*) FROM attempts
    WHERE a.attempt > 1 AND sample = a.sample AND attempt < a.attempt AND error ->> 'kind' IN (${kinds})`;
  const columns = `*, (${metrics}) AS metrics, (${peak}) AS peak_gpu_memory_mb, (${withdrawn}) AS withdrawn`;
  for (const row of lastAttempts<AttemptRow & { withdrawn: number }>(db, columns, some)) {
    row.attempt -= row.withdrawn;
    yield toRecord(row);
  }
}

export interface LastAttempt extends Pick<AttemptRow, 'sample' | 'attempt' | 'status' | 'worker'> {
  /** The kind of its error. */
  kind: string | null;
}

/** How each sample's last attempt ended, in the order of the ids. */
export function readLastAttempts(db: Db): Iterable<LastAttempt> {
  return lastAttempts(db, "sample, attempt, status, worker, error ->> 'kind' AS kind");
}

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

/** The first issue and the last end of each stage. A job that a crash cut off lasted until its run's last measured second. */
export function readStageSpans(db: Db, events: readonly TimedEvent[]): Map<number, TimeSpan> {
  const query = `SELECT stage, min(issued_ms), max(coalesce(ended_ms, issued_ms)), max(status IS NULL AND log IS NOT NULL)
    FROM attempts WHERE sample >= 0 GROUP BY stage`;
  const rows = db.prepare(query).raw().all() as [number, number, number, 0 | 1][];
  const spans = new Map(
    rows.map(([stage, fromMs, toMs, cutOff]) => [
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

export function* readSecondStats(db: Db): Generator<{ atMs: number; pulse: SecondStats }> {
  for (const { at_ms, data } of jsonRows(db, 'pulses')) yield { atMs: at_ms, pulse: JSON.parse(data) };
}

export function* readServerLoads(db: Db): Generator<{ atMs: number; worker: string; load: StoredLoad }> {
  for (const { at_ms, worker, data } of jsonRows(db, 'server_loads'))
    yield { atMs: at_ms, worker, load: JSON.parse(data) };
}

type JsonRow = { at_ms: number; worker: string; data: string };

function jsonRows(db: Db, table: string): Iterable<JsonRow> {
  return db.prepare(`SELECT * FROM ${table} ORDER BY rowid`).iterate() as Iterable<JsonRow>;
}

function* lastAttempts<Row extends { sample: number }>(db: Db, columns: string, some?: SomeStages): Generator<Row> {
  const wanted = some ? `sample >= ${some.fromSample} AND stage BETWEEN ${some.stages.join(' AND ')}` : 'sample >= 0';
  let previous: Row | null = null;
  const query = `SELECT ${columns} FROM attempts a WHERE ${wanted} ORDER BY sample, attempt`;
  for (const row of db.prepare(query).iterate() as Iterable<Row>) {
    if (previous !== null && previous.sample !== row.sample) yield previous;
    previous = row;
  }
  if (previous !== null) yield previous;
}

function toRecord(row: AttemptRow): SampleRecord {
  const inputJson = bytesOf(row.input).toString();
  return {
    ...row,
    status: row.status ?? 'cancelled',
    disturbed: row.disturbed === 1,
    metrics: JSON.parse(`{${row.metrics ?? ''}}`),
    error: row.status === null ? INTERRUPTED : JSON.parse(row.error ?? 'null'),
    chunk_ms: doublesOf(row.chunk_ms),
    input: parseExact(inputJson),
    fewest_input_tokens: fewestTokensIn(inputJson),
    output: row.status === null ? null : bytesOf(row.output).toString(),
  };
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
