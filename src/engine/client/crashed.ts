import { existsSync } from 'node:fs';
import { hostname } from 'node:os';
import { join } from 'node:path';
import { FILES } from '../protocol/session-folder.js';
import { tryReadManifest } from '../store/manifest.js';
import { settleIfGone } from './crash-recovery.js';
import { sessionFolders } from './find-session.js';

/**
 * Ends the processes that crashed local sessions left running, and never rejects. Only unfinished sessions still have a
 * reserve file, so ended ones are not read.
 */
export async function cleanUpCrashed(): Promise<void> {
  const settle = async (folder: string): Promise<unknown> =>
    tryReadManifest(folder)?.snapshot.host === hostname() && settleIfGone(folder).catch(() => undefined);
  try {
    await Promise.all(sessionFolders((folder) => existsSync(join(folder, FILES.reserve))).map(settle));
  } catch {
    // Starting the session reports any problem with the sessions folder.
  }
}
