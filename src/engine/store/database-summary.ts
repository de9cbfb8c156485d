import { closeSync, existsSync, openSync, readSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import Database from 'libsql';
import { eventsOf } from '../protocol/events.js';
import type { Outcome } from '../protocol/report.js';
import { FILES } from '../protocol/session-folder.js';
import { readEvents } from './reader.js';
import { readLastAttempts } from './sample-reader.js';
import type { Db } from './schema.js';

const HEADER_BYTES = 100;
const MAGIC = 'SQLite format 3\0';
/** Offsets in the header of an SQLite file. */
const PAGE_SIZE_AT = 16;
const WRITE_VERSION_AT = 18;
const WAL_VERSION = 2;

/** How much `events.db` holds. */
export interface DatabaseSummary {
  /** The start of the latest run, or `null` if none is recorded. */
  opened: { session: string; atMs: number } | null;
  /** The end of that run. */
  ended: { outcome: Outcome; failure: string | null } | null;
  samples: { issued: number; completed: number; failed: number };
  /** The file was last written through a write-ahead log, which is gone or empty. */
  lacksWal: boolean;
}

/**
 * Reads an ended session's database without changing any file, as an ordinary open would. `verify` checks every page.
 * If the file is unusable, it throws with a clause that says why.
 */
export function readDatabaseSummary(folder: string, verify: boolean): DatabaseSummary {
  const path = join(folder, FILES.events);
  const header = readHeader(path);
  const hasWal = sizeOf(join(folder, FILES.eventsWal)) > 0;
  const hasJournal = sizeOf(join(folder, FILES.eventsJournal)) > 0;
  if (!hasWal && !hasJournal && sizeOf(path) % header.readUInt16BE(PAGE_SIZE_AT) > 0)
    throw new Error('it is cut short');
  // A journal has to be rolled back before anything can be read, and that is a repair.
  const db = hasJournal ? new Database(path) : openUntouched(path, hasWal);
  try {
    if (verify && (db.prepare('PRAGMA quick_check(1)').raw().get() as unknown[])[0] !== 'ok')
      throw new Error('it is damaged or cut short');
    return { ...summarize(db), lacksWal: header[WRITE_VERSION_AT] === WAL_VERSION && !hasWal };
  } finally {
    db.close();
  }
}

function readHeader(path: string): Buffer {
  const header = Buffer.alloc(HEADER_BYTES);
  const fd = openSync(path, 'r');
  try {
    if (readSync(fd, header) === 0) throw new Error('it is empty');
  } finally {
    closeSync(fd);
  }
  if (header.toString('latin1', 0, MAGIC.length) !== MAGIC) throw new Error('it is not a database');
  return header;
}

function openUntouched(path: string, hasWal: boolean): Db {
  const db = new Database(`${pathToFileURL(path).href}?${hasWal ? 'mode=ro&vfs=unix-none' : 'immutable=1'}`);
  // In this mode SQLite keeps its index of the log in memory, and leaves the -shm file alone.
  if (hasWal) db.exec('PRAGMA locking_mode = EXCLUSIVE');
  return db;
}

function summarize(db: Db): Omit<DatabaseSummary, 'lacksWal'> {
  const events = readEvents(db);
  const openedAt = events.findLastIndex(({ event }) => event.type === 'opened');
  const latestRun = events.slice(Math.max(0, openedAt));
  const [start] = latestRun;
  const samples = { issued: 0, completed: 0, failed: 0 };
  for (const { status } of readLastAttempts(db)) {
    samples.issued++;
    if (status === 'completed' || status === 'failed') samples[status]++;
  }
  return {
    opened: start?.event.type === 'opened' ? { session: start.event.session, atMs: start.atMs } : null,
    ended: eventsOf(latestRun, 'ended').at(-1) ?? null,
    samples,
  };
}

function sizeOf(path: string): number {
  return existsSync(path) ? statSync(path).size : 0;
}
