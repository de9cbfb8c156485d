import { existsSync, lstatSync, readdirSync, readlinkSync, realpathSync } from 'node:fs';
import { join, resolve } from 'node:path';
import { FILES } from '../protocol/session-folder.js';
import { hasEnded, type Snapshot } from '../protocol/snapshot.js';
import { folderGone, isSessionFolder } from '../store/manifest.js';
import { codeOf, EXIT, fileCause, UsageError } from '../util/errors.js';
import { sessionsHome } from '../util/home.js';
import { didYouMean } from '../util/suggest.js';
import { orNull } from '../util/system-files.js';
import { oneLine } from '../util/text.js';
import { FolderSession } from './session-handle.js';

/** One frozen engine must not hold up the list of sessions. */
const SNAPSHOT_TIMEOUT_MS = 2000;

/** Lists the user's sessions, newest first, and cleans up after any that crashed. */
export async function listSessions(): Promise<Snapshot[]> {
  const results = await Promise.allSettled(sessionFolders(hasManifest).map(readSnapshot));
  return results
    .flatMap((result) => (result.status === 'fulfilled' ? [result.value] : []))
    .sort((a, b) => b.started_at - a.started_at);
}

/**
 * Finds a session by id, folder or name. The default is the only live session, or else the latest. Only a read-only
 * command may pick one of several live sessions.
 */
export async function findSession(reference: string | undefined, purpose: 'read' | 'change'): Promise<Snapshot> {
  const sessions = await listSessions();
  if (reference !== undefined) return findNamed(reference, sessions);
  const live = sessions.filter(isLive);
  if (live.length > 1 && purpose === 'change') {
    throw new UsageError(
      `${live.length} sessions are live. Name the one you mean: ${live.map(({ session }) => session).join(', ')}`,
    );
  }
  const found = live[0] ?? sessions[0];
  if (found === undefined)
    throw new UsageError('There is no session yet. Start one with benchtop run, or try: benchtop demo');
  return found;
}

export function isLive({ state }: Snapshot): boolean {
  return !hasEnded(state) && state !== 'elsewhere';
}

export async function readSnapshot(folder: string): Promise<Snapshot> {
  const session = new FolderSession(folder, { statusOnly: true });
  const timer = setTimeout(() => session.close(), SNAPSHOT_TIMEOUT_MS);
  try {
    return await session.snapshot();
  } finally {
    clearTimeout(timer);
    session.close();
  }
}

async function findNamed(reference: string, sessions: Snapshot[]): Promise<Snapshot> {
  const byId = sessions.find(({ session }) => session === reference);
  if (byId) return byId;
  if (reference !== '' && (hasManifest(reference) || isSessionFolder(reference)))
    return readSnapshot(realpathSync(resolve(reference)));
  const byName = sessions.find(({ name }) => name === reference);
  if (byName) return byName;
  // An unreadable entry or a dangling link gets its own error.
  const entry = join(sessionsHome(), reference);
  if (/^[^/.][^/]*$/.test(reference) && orNull(() => lstatSync(entry))) {
    if (!existsSync(entry)) throw folderGone(readlinkSync(entry), EXIT.usage);
    return readSnapshot(realpathSync(entry));
  }
  const hint = /^w\d+$/.test(reference)
    ? ` For a worker, write --worker ${reference}.`
    : /^\d+$/.test(reference)
      ? ` For a job, logs and kill take --sample ${reference}.`
      : didYouMean(
          reference,
          sessions.map(({ session }) => session),
        );
  throw new UsageError(`There is no session "${oneLine(reference)}".${hint}\nList them: benchtop ls`);
}

function hasManifest(folder: string): boolean {
  return existsSync(join(folder, FILES.manifest));
}

export function sessionFolders(wanted: (folder: string) => boolean): string[] {
  const home = sessionsHome();
  try {
    const folders = readdirSync(home).map((name) => join(home, name));
    return [...new Set(folders.filter(wanted).map((folder) => realpathSync(folder)))];
  } catch (error) {
    if (codeOf(error) === 'ENOENT') return [];
    throw new UsageError(`Cannot read ${home}: ${fileCause(error)}.\nCheck BENCHTOP_HOME.`);
  }
}
