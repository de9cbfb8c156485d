import { listSessions } from '../../../engine/client/find-session.js';
import { endedCount, publicStatus, type Snapshot } from '../../../engine/protocol/snapshot.js';
import { EXIT } from '../../../engine/util/errors.js';
import { formatClock, formatInteger } from '../../../engine/util/format.js';
import type { Args } from '../command.js';
import { print, printJson } from '../output/print.js';
import { type Column, figure, table } from '../output/table.js';

const COLUMNS: Column<Snapshot>[] = [
  { title: 'session', cell: ({ session }) => session },
  // No state is longer than this, so none wraps, but one can move under a long session id.
  { title: 'state', cell: ({ state }) => state, wrapTo: 11 },
  { title: 'started', rank: 4, cell: ({ started_at }) => localTime(started_at) },
  { title: 'host', rank: 7, cell: ({ host }) => host },
  figure('elapsed', 5, ({ elapsed_s }) => formatClock(elapsed_s)),
  figure('ended', 1, endedOfPlanned),
  figure('done', 6, ({ samples }) => formatInteger(samples.completed)),
  figure('failed', 2, ({ samples }) => formatInteger(samples.failed)),
  figure('cancelled', 3, ({ samples }) => formatInteger(samples.cancelled)),
];

export async function ls({ flags }: Args): Promise<number> {
  const sessions = await listSessions();
  if (flags.json) printJson(sessions.map(asJson));
  else if (sessions.length === 0) print('There is no session yet. Try: benchtop demo');
  else print(table(sessions, COLUMNS));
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

function localTime(atMs: number): string {
  const local = new Date(atMs - new Date(atMs).getTimezoneOffset() * 60_000);
  return local.toISOString().slice(0, 16).replace('T', ' ');
}

function endedOfPlanned({ samples }: Snapshot): string {
  const ended = formatInteger(endedCount(samples));
  return samples.planned === null ? ended : `${ended}/${formatInteger(samples.planned)}`;
}
