import type { Attempt } from '../protocol/attempt.js';
import type { Db } from './schema.js';

const KEPT = 200;

/** Keeps a short table of the slowest samples. An index of all latencies would dirty a page of the file for each. */
export function slowestWriter(db: Db): (attempts: Attempt[]) => void {
  const add = db.prepare('INSERT OR REPLACE INTO slowest VALUES (?, ?, ?)');
  const last = db.prepare(`SELECT latency_ms FROM slowest ORDER BY latency_ms DESC LIMIT 1 OFFSET ${KEPT - 1}`).raw();
  const trim = db.prepare('DELETE FROM slowest WHERE latency_ms < ?');
  let barMs = 0;
  return (attempts) => {
    let added = false;
    for (const { sample, attempt, disturbed, end } of attempts) {
      if (end?.status !== 'completed' || end.reply.sentMs === null || disturbed || sample < 0) continue;
      const latencyMs = end.reply.endedMs - end.reply.sentMs;
      if (latencyMs <= barMs) continue;
      add.run([sample, attempt, latencyMs]);
      added = true;
    }
    if (!added) return;
    [barMs = 0] = (last.get() as number[] | undefined) ?? [];
    trim.run([barMs]);
  };
}
