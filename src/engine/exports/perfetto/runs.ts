import type { TimeSpan } from '../../metrics/timeline.js';
import type { TimedEvent } from '../../protocol/events.js';
import { runEndMs } from '../../store/reader.js';
import type { Db } from '../../store/schema.js';

/** Returns the run of the session that was under way at a time. Each `continue` starts another. */
export type RunAt = (atMs: number) => TimeSpan;

/** A run that crashed ends with the last thing that it recorded. */
export function readRuns(db: Db, events: readonly TimedEvent[]): RunAt {
  const runs: TimeSpan[] = [];
  for (const { atMs, event } of events) {
    if (event.type === 'opened') runs.push({ fromMs: atMs, toMs: runEndMs(db, atMs) });
    const run = runs.at(-1);
    if (run !== undefined) run.toMs = Math.max(run.toMs, atMs);
  }
  return (atMs) => runs.findLast(({ fromMs }) => fromMs <= atMs) ?? { fromMs: atMs, toMs: atMs };
}
