import { fewestTokensIn } from '../metrics/prompt-length.js';
import { withRampSpans } from '../metrics/ramp-spans.js';
import type { TimeSpan } from '../metrics/timeline.js';
import type { EndedSample, SampleError, SampleStatus } from '../protocol/attempt.js';
import type { SecondStats, SessionReading, TimedEvent } from '../protocol/events.js';
import { type ListedJob, WITHDRAWALS } from '../protocol/jobs.js';
import type { MetricSeries, StoredLoad, StoredSeries } from '../protocol/metrics.js';
import { attemptColumns, type Blob, bytesOf, type Db, doublesOf } from './schema.js';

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
  /** The input, as JSON. */
  input: string;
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

const BLOBS = ['chunk_ms', 'input', 'output'] as const;

/** The driver takes as long over one blob as over twenty other columns, so the blobs are read as one, end to end. */
const JOINED_BLOBS = `CAST(${BLOBS.map((name) => `coalesce(${name}, '')`).join(' || ')} AS BLOB) AS blobs,
  coalesce(length(chunk_ms), 0) AS chunk_bytes, length(CAST(input AS BLOB)) AS input_bytes`;

interface JoinedRow extends Omit<AttemptRow, (typeof BLOBS)[number]> {
  blobs: Blob;
  chunk_bytes: number;
  input_bytes: number;
  withdrawn: number;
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
  const plain = attemptColumns(db).filter((name) => !BLOBS.some((blob) => blob === name));
  const columns = `${plain.join()}, ${JOINED_BLOBS},
    (${metrics}) AS metrics, (${peak}) AS peak_gpu_memory_mb, (${withdrawn}) AS withdrawn`;
  for (const row of lastAttempts<JoinedRow>(db, columns, some)) yield toRecord(row);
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
  for (const row of rowsOf<Row>(db, query)) {
    if (previous !== null && previous.sample !== row.sample) yield previous;
    previous = row;
  }
  if (previous !== null) yield previous;
}

/** The driver's own objects turn into hash tables at this many columns, and are slow both to make and to read. */
function* rowsOf<Row>(db: Db, query: string): Generator<Row> {
  const statement = db.prepare(query).raw();
  const names = statement.columns().map(({ name }) => name);
  const blank: Record<string, unknown> = Object.fromEntries(names.map((name) => [name, null]));
  for (const values of statement.iterate() as Iterable<unknown[]>) {
    const row = { ...blank };
    names.forEach((name, index) => {
      if (values[index] !== null) row[name] = values[index];
    });
    yield row as Row;
  }
}

/** Each field is named, because adding to a copy of the row would take several times as long. */
function toRecord(row: JoinedRow): Required<SampleRecord> {
  const blobs = bytesOf(row.blobs);
  const inputEnd = row.chunk_bytes + row.input_bytes;
  const input = blobs.toString('utf8', row.chunk_bytes, inputEnd);
  return {
    sample: row.sample,
    row: row.row,
    stage: row.stage,
    worker: row.worker,
    planned_ms: row.planned_ms,
    issued_ms: row.issued_ms,
    sent_ms: row.sent_ms,
    ended_ms: row.ended_ms,
    input_tokens: row.input_tokens,
    output_tokens: row.output_tokens,
    first_chunk_tokens: row.first_chunk_tokens,
    token_source: row.token_source,
    cached_tokens: row.cached_tokens,
    asked_tokens: row.asked_tokens,
    exit_code: row.exit_code,
    log: row.log,
    peak_gpu_memory_mb: row.peak_gpu_memory_mb,
    decode_ms: row.decode_ms ?? null,
    hidden_tokens: row.hidden_tokens ?? null,
    conversation: row.conversation ?? null,
    turn: row.turn ?? null,
    turns: row.turns ?? null,
    group_name: row.group_name ?? null,
    reasoning_length: row.reasoning_length ?? null,
    input_count: row.input_count ?? null,
    host: row.host ?? null,
    timing_source: row.timing_source ?? null,
    merged_chunks: row.merged_chunks ?? null,
    attempt: row.attempt - row.withdrawn,
    status: row.status ?? 'cancelled',
    disturbed: row.disturbed === 1,
    metrics: row.metrics === null ? {} : JSON.parse(`{${row.metrics}}`),
    error: row.status === null ? INTERRUPTED : row.error === null ? null : JSON.parse(row.error),
    chunk_ms: doublesOf(blobs.subarray(0, row.chunk_bytes)),
    input,
    fewest_input_tokens: fewestTokensIn(input),
    output: row.status === null ? null : blobs.toString('utf8', inputEnd),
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
