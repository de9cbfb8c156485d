import type { SampleError, SampleStatus } from '../../protocol/attempt.js';
import { type GpuId, gpuIndex } from '../../protocol/gpu-id.js';
import { nounOf, runsJobs } from '../../protocol/report.js';
import { inputPreview } from '../../store/input-text.js';
import { INTERRUPTED } from '../../store/sample-reader.js';
import { type Blob, bytesOf, type Db, doublesOf, hasAttemptColumn } from '../../store/schema.js';
import { parseExact } from '../../util/json-exact.js';
import { oneLine } from '../../util/text.js';
import type { ExportSource } from '../common/export-format.js';
import type { RunAt } from './runs.js';
import type { Args, TraceEvent, Tracks } from './tracks.js';

/** Files before format 3 lack these columns. */
const LATER_COLUMNS = { gpus: 'json(gpus)', conversation: 'conversation', turn: 'turn', group: 'group_name' };

interface Details {
  sample: number;
  attempt: number;
  stage: number;
  worker: string;
  status: SampleStatus | null;
  error: SampleError | null;
  input_tokens: number | null;
  output_tokens: number | null;
  exit_code: number | null;
  gpus?: GpuId[] | null;
  host?: string | null;
  conversation?: number | null;
  turn?: number | null;
  group?: string | null;
}

type Row = [fromMs: number, toMs: number | null, firstChunk: Blob, input: Blob, details: string];

/** Yields a slice for each attempt. Slices in one row must nest, so each takes its worker's first free row. */
export function* attemptSlices({ report, db }: ExportSource, tracks: Tracks, runAt: RunAt): Generator<TraceEvent> {
  const noun = nounOf(report);
  const busyUntil = new Map<string, number[]>();
  for (const [fromMs, endedMs, firstChunk, input, json] of readRows(db, runsJobs(report))) {
    const { worker, status, error: reported, gpus, host, ...details }: Details = JSON.parse(json);
    const error = status === null ? INTERRUPTED : reported;
    const toMs = Math.max(fromMs, endedMs ?? runAt(fromMs).toMs);
    const rows = busyUntil.get(worker) ?? [];
    busyUntil.set(worker, rows);
    const track = { group: `worker ${worker}`, row: `${noun}s ${takeRow(rows, fromMs, toMs) + 1}` };
    const what = details.sample < 0 ? 'warm-up' : noun;
    const args: Args = {
      ...details,
      status: status ?? 'cancelled',
      error: error && oneLine(error.message),
      ...(host && { host }),
      gpus: gpus?.map(gpuIndex).join(',') || null,
      input: input && inputPreview(parseExact(bytesOf(input).toString())),
    };
    // Perfetto colours a slice by its name, so a failure stands out.
    const name = error === null ? `${what}${input ? ` ${details.sample}` : ''}` : `${args.status}: ${error.kind}`;
    yield* tracks.slice(track, { fromMs, toMs }, { name, cat: what, args });
    const [firstMs] = doublesOf(firstChunk);
    if (firstMs !== undefined)
      yield* tracks.slice(track, { fromMs, toMs: Math.min(firstMs, toMs) }, { name: 'TTFT', cat: 'ttft' });
  }
}

function takeRow(busyUntilMs: number[], fromMs: number, toMs: number): number {
  let row = 0;
  while ((busyUntilMs[row] ?? fromMs) > fromMs) row++;
  busyUntilMs[row] = toMs;
  return row;
}

/** The driver is slow for each value of a row, so SQLite joins the details into JSON. Prompts are never read. */
function readRows(db: Db, withInput: boolean): Iterable<Row> {
  const plain = ['sample', 'attempt', 'stage', 'worker', 'status', 'input_tokens', 'output_tokens', 'exit_code'];
  const details = [
    ...plain.map((name) => [name, name]),
    ['error', 'json(error)'],
    ...(hasAttemptColumn(db, 'turn') ? Object.entries(LATER_COLUMNS) : []),
    ...(hasAttemptColumn(db, 'host') ? [['host', 'host']] : []),
  ].map(([name, value]) => `'${name}', ${value}`);
  const query = `SELECT coalesce(sent_ms, issued_ms), ended_ms, substr(chunk_ms, 1, 8), ${withInput ? 'input' : 'NULL'},
    json_object(${details.join()}) FROM attempts ORDER BY 1`;
  return db.prepare(query).raw().iterate() as Iterable<Row>;
}
