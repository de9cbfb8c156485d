import { listSessions } from '../../../engine/client/find-session.js';
import { publicStatus, type Snapshot } from '../../../engine/protocol/snapshot.js';
import { EXIT } from '../../../engine/util/errors.js';
import { formatClock, formatInteger } from '../../../engine/util/format.js';
import type { Args } from '../command.js';
import { print, printJson, table } from '../output/print.js';

export async function ls({ flags }: Args): Promise<number> {
  const sessions = await listSessions();
  if (flags.json) printJson(sessions.map(asJson));
  else if (sessions.length === 0) print('There is no session yet. Try: benchtop demo');
  else
    print(
      table([['session', 'state', 'started', 'host', 'elapsed', 'ended', 'done', 'failed'], ...sessions.map(asRow)], 4),
    );
  return EXIT.ok;
}

function asJson(snapshot: Snapshot): object {
  return {
    ...publicStatus(snapshot),
    name: snapshot.name,
    host: snapshot.host,
    started_at: snapshot.started_at / 1000,
  };
}

function asRow({ session, state, started_at, host, elapsed_s, samples }: Snapshot): string[] {
  const local = new Date(started_at - new Date(started_at).getTimezoneOffset() * 60_000);
  const ended = formatInteger(samples.completed + samples.failed + samples.cancelled);
  return [
    session,
    state,
    local.toISOString().slice(0, 16).replace('T', ' '),
    host,
    formatClock(elapsed_s),
    samples.planned === null ? ended : `${ended}/${formatInteger(samples.planned)}`,
    formatInteger(samples.completed),
    formatInteger(samples.failed),
  ];
}
