import type { SessionEvent, TimedEvent } from '../protocol/events.js';
import { describeLoad } from '../protocol/load.js';
import type { AttemptTimes } from '../store/reader.js';
import { csvCell } from './csv-cell.js';

const BATCH_ROWS = 20_000;
const STOP = 'loadgen_stop';

interface CsvRow {
  atMs: number;
  sample: string;
  type: string;
  value: string | number | null;
}

/** Yields the text of `events.csv` in time order. `attempts` must be in the order of their issue. */
export function* eventsCsv(events: readonly TimedEvent[], attempts: Iterable<AttemptTimes>): Generator<string> {
  // Nanoseconds since 1970 have more digits than a spreadsheet keeps.
  const originMs = events[0]?.atMs ?? 0;
  let pending = events.flatMap(({ atMs, event }): CsvRow[] => {
    const named = describe(event, atMs);
    return named === null ? [] : [{ atMs, sample: '', type: named[0], value: named[1] }];
  });
  const stops = pending.filter(({ type }) => type === STOP);
  const startsMs = pending.filter(({ type }) => type === 'test_started').map(({ atMs }) => atMs);
  const runAt = (atMs: number): number => startsMs.findLastIndex((startMs) => startMs <= atMs);
  const stopOfRun = new Map(stops.map((stop) => [runAt(stop.atMs), stop]));
  const flushBefore = (limitMs: number): string => {
    const due = pending.filter(({ atMs }) => atMs < limitMs).sort(byTime);
    pending = pending.filter(({ atMs }) => atMs >= limitMs);
    return due
      .map(
        ({ sample, type, atMs, value }) =>
          `${sample},${type},${Math.round((atMs - originMs) * 1e6)},${csvCell(value)}\n`,
      )
      .join('');
  };
  yield 'sample_uuid,event_type,timestamp_ns,value\n';
  let flushAt = BATCH_ROWS;
  for (const attempt of attempts) {
    // Issuing ends before the last request reaches its socket, and before any retry.
    const stop = stopOfRun.get(runAt(attempt.issuedMs));
    if (stop) stop.atMs = Math.max(stop.atMs, attempt.sentMs ?? attempt.issuedMs);
    if (pending.length >= flushAt) {
      yield flushBefore(attempt.issuedMs);
      flushAt = 2 * pending.length + BATCH_ROWS;
    }
    for (const row of rowsOf(attempt)) pending.push(row);
  }
  yield flushBefore(Number.POSITIVE_INFINITY);
}

function byTime(a: CsvRow, b: CsvRow): number {
  return a.atMs - b.atMs || Number(a.type === STOP) - Number(b.type === STOP);
}

function* rowsOf(times: AttemptTimes): Generator<CsvRow> {
  const { attempt, error, status, endedMs } = times;
  const sample = attempt === 1 ? String(times.sample) : `${times.sample}#${attempt}`;
  yield { atMs: times.sentMs ?? times.issuedMs, sample, type: 'loadgen_issue_called', value: times.worker };
  for (const [index, atMs] of times.chunkMs.entries())
    yield { atMs, sample, type: index === 0 ? 'first_chunk_received' : 'non_first_chunk_received', value: null };
  if (endedMs === null) return;
  const type = status === 'completed' ? 'complete' : status === 'failed' ? 'error' : 'cancelled';
  yield { atMs: endedMs, sample, type, value: error === null ? times.outputTokens : `${error.kind}: ${error.message}` };
}

function describe(event: SessionEvent, atMs: number): [string, string | null] | null {
  switch (event.type) {
    case 'opened':
      return ['test_started', new Date(atMs).toISOString()];
    case 'stage':
      return ['stage_started', describeLoad(event.load)];
    case 'control':
      return [event.verb, event.worker ?? event.sample?.toString() ?? null];
    case 'worker':
      return [`worker_${event.change}`, event.note === null ? event.worker : `${event.worker}: ${event.note}`];
    case 'warning':
      return ['warning', event.warning.message];
    case 'stalled':
      return ['client_stalled', String(Math.round(event.duration_ms))];
    case 'issuing-ended':
      return [STOP, null];
    case 'ended':
      return ['test_ended', event.outcome];
    default:
      return null;
  }
}
