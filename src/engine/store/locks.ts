import { rmSync } from 'node:fs';
import { join } from 'node:path';
import Database from 'libsql';
import { codeOf } from '../util/errors.js';

/** SQLite reports a file system without locks as a database that someone else has locked. */
export function isLockFailure(error: unknown): boolean {
  return ['SQLITE_BUSY', 'SQLITE_IOERR_LOCK', 'SQLITE_IOERR_RDLOCK'].includes(codeOf(error) ?? '');
}

/** Throws `ENOLCK` if SQLite cannot lock even a new file in this folder, which nobody else can have locked. */
export function requireLocks(folder: string): void {
  const path = join(folder, `lock-test.${process.pid}.tmp`);
  let db: Database.Database | undefined;
  try {
    db = new Database(path);
    db.exec('SELECT 1 FROM sqlite_master');
  } catch (error) {
    if (isLockFailure(error)) throw Object.assign(new Error('no locks are available'), { code: 'ENOLCK' });
  } finally {
    if (db !== undefined) rmSync(path, { force: true });
    db?.close();
  }
}
