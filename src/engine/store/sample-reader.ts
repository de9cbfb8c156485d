import { fewestTokensIn } from '../metrics/prompt-length.js';
import type { EndedSample, SampleError, SampleStatus } from '../protocol/attempt.js';
import { WITHDRAWALS } from '../protocol/jobs.js';
import { orNull } from '../util/system-files.js';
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
  input_json: string;
  /** A lower bound on the tokens that were sent. */
  fewest_input_tokens: number;
}

/** A row as it is stored, where `metrics` and `error` are JSON. */
export interface AttemptRow
  extends Omit<
    SampleRecord,
    'status' | 'disturbed' | 'metrics' | 'error' | 'chunk_ms' | 'input_json' | 'output' | 'fewest_input_tokens'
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

/** Says whether a sample's input is one line of JSON. SQLite has no checksums, so it does not notice a damaged value. */
export function hasIntactInput({ input_json: json }: SampleRecord): boolean {
  return !json.includes('\n') && orNull(() => [JSON.parse(json)]) !== null;
}

export interface LastAttempt extends Pick<AttemptRow, 'sample' | 'attempt' | 'status' | 'worker'> {
  /** The kind of its error. */
  kind: string | null;
}

/** How each sample's last attempt ended, in the order of the ids. */
export function readLastAttempts(db: Db): Iterable<LastAttempt> {
  return lastAttempts(db, "sample, attempt, status, worker, error ->> 'kind' AS kind");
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
    merged_first_chunks: row.merged_first_chunks ?? null,
    attempt: row.attempt - row.withdrawn,
    status: row.status ?? 'cancelled',
    disturbed: row.disturbed === 1,
    metrics: row.metrics === null ? {} : JSON.parse(`{${row.metrics}}`),
    error: row.status === null ? INTERRUPTED : row.error === null ? null : JSON.parse(row.error),
    chunk_ms: doublesOf(blobs.subarray(0, row.chunk_bytes)),
    input_json: input,
    fewest_input_tokens: fewestTokensIn(input),
    output: row.status === null ? null : blobs.toString('utf8', inputEnd),
  };
}
