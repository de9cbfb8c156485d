import { existsSync, statfsSync } from 'node:fs';
import { dirname } from 'node:path';
import Database from 'libsql';
import { BenchtopError, codeOf, fileCause, fileRemedy } from '../util/errors.js';
import { isLockFailure, requireLocks } from './locks.js';

const FORMAT = 5;
const DOUBLE_BYTES = Float64Array.BYTES_PER_ELEMENT;

/* Times are milliseconds since 1970 on the session's clock. Users' text is kept in blobs, since SQLite cuts text at a NUL. */
const TABLES = `
CREATE TABLE attempts ( -- warm-up has negative samples, in stage -1
  sample INTEGER NOT NULL, attempt INTEGER NOT NULL, row INTEGER NOT NULL, stage INTEGER NOT NULL, worker TEXT NOT NULL,
  status TEXT, -- NULL while in flight
  disturbed INTEGER NOT NULL, planned_ms REAL NOT NULL, issued_ms REAL NOT NULL, sent_ms REAL, ended_ms REAL,
  input_tokens INTEGER, output_tokens INTEGER, first_chunk_tokens INTEGER, token_source TEXT,
  cached_tokens INTEGER, asked_tokens INTEGER,
  first_chunk_length INTEGER, -- in UTF-16 units of the output
  exit_code INTEGER, log TEXT,
  error TEXT, -- JSON
  chunk_ms BLOB, -- little-endian doubles
  input BLOB NOT NULL, -- JSON
  output BLOB,
  PRIMARY KEY (sample, attempt)
);
CREATE INDEX failures ON attempts (sample, attempt) WHERE status != 'completed';
CREATE TABLE slowest (sample INTEGER PRIMARY KEY, attempt INTEGER NOT NULL, latency_ms REAL NOT NULL);
CREATE TABLE pulses (at_ms REAL NOT NULL, data TEXT NOT NULL);
CREATE TABLE events (at_ms REAL NOT NULL, type TEXT NOT NULL, data TEXT NOT NULL);
CREATE TABLE metrics (at_ms REAL NOT NULL, worker TEXT NOT NULL, data TEXT NOT NULL);
CREATE TABLE sample_metrics (
  sample INTEGER NOT NULL, at_ms REAL NOT NULL,
  name TEXT NOT NULL, value TEXT NOT NULL, -- JSON
  PRIMARY KEY (sample, name)
);
CREATE TABLE readings (at_ms REAL NOT NULL, data TEXT NOT NULL);
CREATE TABLE server_loads (at_ms REAL NOT NULL, worker TEXT NOT NULL, data TEXT NOT NULL);
CREATE TABLE job_memory (
  sample INTEGER NOT NULL, attempt INTEGER NOT NULL, peak_gpu_memory_mb REAL NOT NULL,
  PRIMARY KEY (sample, attempt)
);
PRAGMA user_version = 1;`;

/** The first migration takes a file from format 1 to format 2, and so on. Readers accept every format. */
const MIGRATIONS = [
  `ALTER TABLE attempts ADD COLUMN decode_ms REAL;
   ALTER TABLE attempts ADD COLUMN hidden_tokens INTEGER;`,
  `ALTER TABLE attempts ADD COLUMN gpus TEXT; -- JSON; NULL for a request, and for a job from before format 3
   ALTER TABLE attempts ADD COLUMN conversation INTEGER;
   ALTER TABLE attempts ADD COLUMN turn INTEGER;
   ALTER TABLE attempts ADD COLUMN turns INTEGER; -- of its whole conversation
   ALTER TABLE attempts ADD COLUMN group_name TEXT;
   ALTER TABLE attempts ADD COLUMN reasoning_length INTEGER; -- in UTF-16 units of the output
   ALTER TABLE attempts ADD COLUMN input_count INTEGER;
   CREATE TABLE jobs (
     sample INTEGER NOT NULL UNIQUE, -- not the rowid, so that readers see a replaced row as a new one
     rank REAL NOT NULL,
     input TEXT NOT NULL, -- JSON
     request TEXT -- JSON; NULL unless the job was added
   );`,
  'ALTER TABLE attempts ADD COLUMN host TEXT; /* NULL unless the session ran on several machines */',
  `ALTER TABLE attempts ADD COLUMN timing_source TEXT;
   ALTER TABLE attempts ADD COLUMN merged_chunks INTEGER;
   ALTER TABLE attempts ADD COLUMN merged_first_chunks INTEGER;`,
];

/** NFS, SMB, CIFS, Lustre, GPFS, Ceph, BeeGFS, WekaFS, AFS, 9P and FUSE, by their numbers in `statfs`. */
const NETWORK_FILE_SYSTEMS = [
  0x6969, 0xfe534d42, 0xff534d42, 0x0bd00bd0, 0x47504653, 0x00c36400, 0x19830326, 0x18031977, 0x5346414f, 0x01021997,
  0x65735546,
];

export type Db = Database.Database;

export function openForWriting(path: string): Db {
  const db = existsSync(path) ? openExisting(path) : withTables(new Database(path));
  migrate(db);
  // WAL needs memory shared between its users, which hosts of a network file system do not have.
  const wal = !NETWORK_FILE_SYSTEMS.includes(statfsSync(dirname(path)).type >>> 0);
  db.exec(`PRAGMA busy_timeout = 30000; PRAGMA journal_mode = ${wal ? 'WAL' : 'DELETE'}; PRAGMA synchronous = NORMAL;`);
  return db;
}

export function openExisting(path: string): Db {
  let format: number;
  try {
    if (!existsSync(path)) throw new Error('it does not exist');
    const db = new Database(path);
    waitForLocks(db, path);
    format = formatOf(db);
    // A crash can come between making the file and making its tables.
    if (format === 0 && db.prepare('SELECT 1 FROM sqlite_master').all().length === 0) return withTables(db);
    if (format >= 1 && format <= FORMAT) return db;
    db.close();
  } catch (error) {
    const advice = existsSync(path)
      ? `${fileRemedy(error)}, or copy the folder to a local disk and try there.`
      : 'If the folder was copied, copy all of it.';
    throw Object.assign(new BenchtopError(`Cannot open ${path}: ${fileCause(error)}.\n${advice}`), {
      code: codeOf(error),
    });
  }
  throw new BenchtopError(
    `${path} has format ${format}, and this benchtop reads formats 1 to ${FORMAT}.\nUpgrade benchtop.`,
  );
}

/** Leaves one self-contained file, which also opens on a read-only or network file system. */
export function closeWhole(db: Db): void {
  try {
    db.exec('PRAGMA busy_timeout = 2000; PRAGMA wal_checkpoint(TRUNCATE); PRAGMA journal_mode = DELETE;');
  } catch {
    // Someone else has it open, or the disk is full. What was committed is safe in the WAL.
  }
  db.close();
}

/** Lists the columns of `attempts`. A file of an earlier format lacks some. */
export function attemptColumns(db: Db): string[] {
  return db.prepare("SELECT name FROM pragma_table_info('attempts')").pluck().all() as string[];
}

export function hasAttemptColumn(db: Db, name: string): boolean {
  return attemptColumns(db).includes(name);
}

function formatOf(db: Db): number {
  return (db.prepare('PRAGMA user_version').raw().get() as [number])[0];
}

function migrate(db: Db): void {
  const steps = MIGRATIONS.slice(formatOf(db) - 1);
  if (steps.length > 0) db.exec(`BEGIN; ${steps.join('')} PRAGMA user_version = ${FORMAT}; COMMIT;`);
}

/** Makes the connection wait for another's lock, once it is clear that the file system has locks at all. */
function waitForLocks(db: Db, path: string): void {
  try {
    db.exec('PRAGMA user_version');
  } catch (error) {
    if (!isLockFailure(error)) throw error;
    requireLocks(dirname(path));
  }
  db.exec('PRAGMA busy_timeout = 30000');
}

function withTables(db: Db): Db {
  // A row with its texts and times would leave much of a smaller page empty.
  db.exec('PRAGMA page_size = 16384');
  db.exec(`BEGIN; ${TABLES} COMMIT;`);
  return db;
}

/** A blob as the driver returns it. */
export type Blob = ArrayBuffer | Buffer | null;

export function bytesOf(blob: Blob): Buffer {
  return Buffer.isBuffer(blob) ? blob : Buffer.from(blob ?? new ArrayBuffer(0));
}

export function blobOf(doubles: readonly number[]): Buffer {
  const blob = Buffer.allocUnsafe(DOUBLE_BYTES * doubles.length);
  for (let index = 0; index < doubles.length; index++) blob.writeDoubleLE(doubles[index] ?? 0, DOUBLE_BYTES * index);
  return blob;
}

/** Shares the blob's memory, unless that is not aligned for doubles. */
export function doublesOf(blob: Blob): Float64Array {
  const bytes = bytesOf(blob);
  const { buffer, byteOffset, length } = bytes.byteOffset % DOUBLE_BYTES === 0 ? bytes : Uint8Array.from(bytes);
  return new Float64Array(buffer, byteOffset, length / DOUBLE_BYTES);
}
