import { once } from 'node:events';
import { existsSync, mkdtempSync, rmSync, statfsSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { dirname, join } from 'node:path';
import { CONTROL_SOCKET, FILES } from '../../../engine/protocol/session-folder.js';
import { fileCause } from '../../../engine/util/errors.js';
import { formatGib } from '../../../engine/util/format.js';
import { sessionsHome } from '../../../engine/util/home.js';
import { makeRuntimeDir, RuntimeDirError, removeRuntimeDir } from '../../../engine/util/runtime-dir.js';
import type { Finding } from './finding.js';

const ENOUGH_FREE_MB = 1024;
const MOVE = 'Set BENCHTOP_HOME to a folder';

/** Writes where sessions would be kept, and leaves nothing there. The database is tried only if its library works. */
export async function checkHome(withDatabase: boolean): Promise<Finding[]> {
  const subject = 'home';
  const home = sessionsHome();
  let parent = home;
  while (!existsSync(parent)) parent = dirname(parent);
  let trial: string | undefined;
  try {
    trial = mkdtempSync(join(parent, '.benchtop-doctor-'));
    writeFileSync(join(trial, FILES.manifest), '{}');
    const { bavail, bsize } = statfsSync(trial);
    const freeMb = (bavail * bsize) / 2 ** 20;
    const seen = `${home} can be written to, with ${formatGib(freeMb)} GiB free`;
    return [
      freeMb >= ENOUGH_FREE_MB
        ? { subject, verdict: 'ok', seen }
        : { subject, verdict: 'warn', seen, advice: `Logs can fill that. ${MOVE} with more room, or see benchtop rm.` },
      ...(withDatabase ? [await checkDatabase(trial)] : []),
    ];
  } catch (error) {
    const seen = `cannot write to ${home}: ${fileCause(error)}`;
    return [{ subject, verdict: 'fail', seen, advice: `${MOVE} that you can write to, with room and file locks.` }];
  } finally {
    if (trial !== undefined) rmSync(trial, { recursive: true, force: true });
  }
}

export async function checkSockets(): Promise<Finding> {
  const subject = 'sockets';
  let folder: string | undefined;
  try {
    folder = makeRuntimeDir();
    const server = createServer().listen(join(folder, CONTROL_SOCKET));
    await once(server, 'listening');
    await once(server.close(), 'close');
    return { subject, verdict: 'ok', seen: `${dirname(folder)} is private and takes a socket` };
  } catch (error) {
    if (error instanceof RuntimeDirError)
      return { subject, verdict: 'fail', seen: error.problem, advice: error.advice };
    const seen = `cannot open a socket: ${fileCause(error)}`;
    return { subject, verdict: 'fail', seen, advice: 'Set TMPDIR to a folder on a local disk.' };
  } finally {
    if (folder !== undefined) removeRuntimeDir(folder);
  }
}

/** Opens a database as a session does, which goes without WAL on a network file system. */
async function checkDatabase(folder: string): Promise<Finding> {
  const { closeWhole, openForWriting } = await import('../../../engine/store/schema.js');
  (await import('../../../engine/store/locks.js')).requireLocks(folder);
  const db = openForWriting(join(folder, FILES.events));
  const [mode] = db.prepare('PRAGMA journal_mode').raw().get() as unknown[];
  closeWhole(db);
  if (mode === 'wal') return { subject: 'file system', verdict: 'ok', seen: 'local, and takes a database' };
  return {
    subject: 'file system',
    verdict: 'warn',
    seen: 'a network or FUSE file system, where recording is slower',
    advice: 'For a heavy load, give --report-dir a folder on a local disk.',
  };
}
