import { existsSync } from 'node:fs';
import { hostname } from 'node:os';
import { join } from 'node:path';
import { FILES } from '../protocol/session-folder.js';
import { tryReadManifest } from '../store/manifest.js';
import { settleIfGone } from './crash-recovery.js';
import { sessionFolders } from './find-session.js';

/**
 * Ends what crashed sessions of this host have left running. It asks no engine, and reads nothing of a session that
 * has ended: only an unfinished one still has its reserve. It never rejects.
 */
export async function cleanUpCrashed(): Promise<void> {
  const settle = async (folder: string): Promise<unknown> =>
    tryReadManifest(folder)?.snapshot.host === hostname() && settleIfGone(folder).catch(() => undefined);
  try {
    await Promise.all(sessionFolders((folder) => existsSync(join(folder, FILES.reserve))).map(settle));
  } catch {
    // The start that follows says what is wrong with the folder of the sessions.
  }
}
