import type { TimeSpan } from '../../metrics/timeline.js';

export type Args = Record<string, string | number | boolean | null | undefined>;

/** An event of the Chrome trace format. Times are in microseconds. */
export interface TraceEvent {
  ph: 'M' | 'X' | 'i' | 'C';
  name: string;
  pid: number;
  tid?: number;
  cat?: string;
  ts?: number;
  dur?: number;
  s?: 't';
  args: Args;
}

/** Perfetto shows a process as a group, and each of its threads as a row. */
export interface Track {
  group: string;
  row: string;
}

export interface Mark {
  name: string;
  cat: string;
  args?: Args;
}

/** Makes the events of a trace. The first event of each group and row is preceded by the one that names it. */
export class Tracks {
  private readonly groups = new Map<string, { pid: number; rows: Map<string, number> }>();
  /** Processes and threads share one series of ids, as they do on Linux. */
  private lastId = 0;

  constructor(
    private readonly originMs: number,
    private readonly simulated: boolean,
  ) {}

  *slice(track: Track, { fromMs, toMs }: TimeSpan, mark: Mark): Generator<TraceEvent> {
    // Both ends are rounded before the subtraction, so that slices that touch never overlap.
    const ts = this.microseconds(fromMs);
    const dur = Math.max(0, this.microseconds(toMs) - ts);
    const { pid, tid } = yield* this.idsOf(track);
    yield { ph: 'X', name: mark.name, cat: mark.cat, pid, tid, ts, dur, args: known(mark.args) };
  }

  *instant(track: Track, atMs: number, { name, cat, args }: Mark): Generator<TraceEvent> {
    const { pid, tid } = yield* this.idsOf(track);
    yield { ph: 'i', s: 't', name, cat, pid, tid, ts: this.microseconds(atMs), args: known(args) };
  }

  /** Perfetto titles the counter with its name and its unit. An unknown value makes no event. */
  *counter(group: string, name: string, unit: string, atMs: number, value: number | null): Generator<TraceEvent> {
    if (value === null) return;
    const { pid } = yield* this.groupOf(group);
    yield { ph: 'C', name, pid, tid: pid, ts: this.microseconds(atMs), args: { [unit]: value } };
  }

  private microseconds(atMs: number): number {
    return Math.round(1000 * (atMs - this.originMs));
  }

  private *groupOf(name: string): Generator<TraceEvent, { pid: number; rows: Map<string, number> }> {
    const found = this.groups.get(name);
    if (found !== undefined) return found;
    const group = { pid: ++this.lastId, rows: new Map<string, number>() };
    this.groups.set(name, group);
    const title = this.simulated ? `${name} (simulated)` : name;
    yield { ph: 'M', name: 'process_name', pid: group.pid, args: { name: title } };
    yield { ph: 'M', name: 'process_sort_index', pid: group.pid, args: { sort_index: group.pid } };
    return group;
  }

  private *idsOf({ group, row }: Track): Generator<TraceEvent, { pid: number; tid: number }> {
    const { pid, rows } = yield* this.groupOf(group);
    const found = rows.get(row);
    if (found !== undefined) return { pid, tid: found };
    const tid = ++this.lastId;
    rows.set(row, tid);
    yield { ph: 'M', name: 'thread_name', pid, tid, args: { name: row } };
    yield { ph: 'M', name: 'thread_sort_index', pid, tid, args: { sort_index: tid } };
    return { pid, tid };
  }
}

function known(args: Args = {}): Args {
  const kept: Args = {};
  for (const name in args) if (args[name] !== null && args[name] !== undefined) kept[name] = args[name];
  return kept;
}
