// An engine's answers about a made-up session.
import type {
  History,
  Inspect,
  Query,
  QueryResult,
  SampleDetail,
  SampleList,
  SampleRow,
  WorkerDetail,
} from '../../src/engine/protocol/inspect.js';
import type { Snapshot } from '../../src/engine/protocol/snapshot.js';
import { lengthOf } from '../../src/ui/state/sample-list.js';
import { curvesOf, jobPageOf } from './sample-jobs.js';
import { times } from './sample-view.js';

const SPAN_S = 170;

export function inspectOf(snapshot: () => Snapshot): Inspect {
  return (async (query: Query) => answerTo(query, snapshot())) as Inspect;
}

/** `text` stands wherever a user's or a server's words can. */
export function answerTo(query: Query, snapshot: Snapshot, given?: string): QueryResult {
  if (query.about === 'jobs') return jobPageOf(query, snapshot, given);
  if (query.about === 'curves' || query.about === 'sparklines') return curvesOf(query);
  const text = given ?? 'Tell me about GPUs.';
  if (query.about === 'history') return history(query.points, snapshot, text);
  if (query.about === 'worker') return worker(text);
  if (query.about === 'sample') return detail(query.id, snapshot, text);
  const { list, offset, count } = query;
  const length = lengthOf(list, snapshot.samples) ?? 100;
  const rows = times(Math.max(0, Math.min(count, length - offset)), (index) =>
    row(list, offset + index, snapshot, text),
  );
  return { rows, more: offset + rows.length < length };
}

/** Samples end in the order of their ids, and the first ones are the failures. */
function statusOf(id: number, { samples }: Snapshot): SampleRow['status'] {
  const ended = lengthOf('ended', samples) ?? 0;
  if (id < ended) return id < samples.failed + samples.cancelled ? 'failed' : 'completed';
  return id < ended + samples.in_flight ? 'in-flight' : 'queued';
}

function row(list: SampleList, place: number, snapshot: Snapshot, text: string): SampleRow {
  const { samples } = snapshot;
  const ended = lengthOf('ended', samples) ?? 0;
  const id = {
    queued: ended + samples.in_flight + place,
    'in-flight': ended + place,
    failed: samples.failed + samples.cancelled - 1 - place,
    slowest: 10 + place,
    ended: ended - 1 - place,
  }[list];
  const status = statusOf(id, snapshot);
  const error = status === 'failed' ? { kind: 'http_500', message: text } : null;
  const figures = status === 'queued' ? [null, null] : [2410 / (1 + place / 8), 241];
  const [duration_ms = null, tokens = null] = figures;
  return {
    id,
    attempt: 1,
    status,
    worker: status === 'queued' ? null : `w${id % 2}`,
    duration_ms,
    tokens,
    preview: text,
    error,
  };
}

function detail(id: number, snapshot: Snapshot, text: string): SampleDetail {
  const status = statusOf(id, snapshot);
  const known = { id, row: id, input: `user: ${text}`, metrics: { [text]: 0.5 } };
  if (status === 'queued' || status === 'dropped') return { ...known, output: null, attempts: [] };
  const after = (value: number) => (status === 'in-flight' ? null : value);
  const attempt = {
    attempt: 1,
    worker: `w${id % 2}`,
    status,
    disturbed: false,
    planned_at: 0,
    chunks: after(128) ?? 0,
    sent_ms: after(2),
    first_chunk_ms: after(43),
    last_chunk_ms: after(1180),
    ended_ms: after(1182),
    longest_gap_ms: after(31),
    input_tokens: after(64),
    output_tokens: after(128),
    exit_code: null,
    peak_gpu_memory_mb: null,
    log: null,
    error: status === 'failed' ? { kind: 'http_500', message: text } : null,
  };
  const output = status === 'in-flight' ? null : times(40, (line) => `${text} line ${line}`).join('\n');
  return { ...known, output, attempts: [attempt] };
}

function worker(text: string): WorkerDetail {
  const process = (depth: number, index: number) => ({
    pid: 100 + index,
    depth,
    name: text,
    state: 'S',
    memory_rss_mb: 512,
  });
  return {
    command: `vllm serve ${text}`,
    downs: [{ at_s: 100, note: 'SIGKILL, not sent by benchtop' }],
    metrics: [{ name: 'loss', values: times(40, (step) => (step % 3 ? null : 2 - step / 10)) }],
    processes: [0, 1, 2, 1].map(process),
  };
}

/** A pause from 01:00 to 01:15, and the death of a worker at 01:40. */
function history(points: number, { gpus }: Snapshot, text: string): History {
  const step_s = Math.ceil(SPAN_S / points);
  const track = (level: number) =>
    times(Math.ceil(SPAN_S / step_s), (step) => {
      const atS = step * step_s;
      return atS >= 60 && atS < 75 ? null : level * (atS >= 100 && atS < 120 ? 0.5 : 1);
    });
  return {
    span_s: SPAN_S,
    step_s,
    samples_per_s: track(40),
    failed_per_s: track(0),
    output_tokens_per_s: track(5094),
    in_flight: track(47),
    ttft_ms: track(41.2),
    tpot_ms: track(8.91),
    latency_ms: track(1180),
    waiting: track(4),
    kv_cache_percent: track(62),
    gpus: gpus.map(({ gpu_id }) => ({ gpu_id, util_percent: track(90 - 4 * gpu_id), memory_used_mb: track(49_734) })),
    marks: [
      { at_s: 60, kind: 'pause', worker: null, note: null },
      { at_s: 75, kind: 'resume', worker: null, note: null },
      { at_s: 100, kind: 'died', worker: 'w1', note: text },
      { at_s: 120, kind: 'restart', worker: 'w1', note: null },
      { at_s: 150, kind: 'stage', worker: null, note: text },
    ],
  };
}
