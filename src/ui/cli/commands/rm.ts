import { existsSync, lstatSync, readdirSync, realpathSync, rmdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { FILES } from '../../../engine/protocol/session-folder.js';
import type { Snapshot } from '../../../engine/protocol/snapshot.js';
import { BenchtopError, EXIT, fileCause, UsageError } from '../../../engine/util/errors.js';
import { sessionsHome } from '../../../engine/util/home.js';
import type { Args } from '../command.js';
import { findUnused } from '../find-ended.js';
import { print } from '../output/print.js';

export async function rm({ words, flags }: Args): Promise<number> {
  if (words.length === 0)
    throw new UsageError('Name the session to delete: benchtop rm SESSION\nList them: benchtop ls');
  const found = await Promise.all(words.map((word) => findUnused(word, flags.force === true)));
  for (const session of new Map(found.map((each) => [each.folder, each])).values()) {
    try {
      print(remove(session));
    } catch (error) {
      throw new BenchtopError(`Cannot delete ${session.folder}: ${fileCause(error)}.`);
    }
  }
  return EXIT.ok;
}

/** Deletes only what benchtop wrote, since a `--report-dir` may hold the user's own files too. */
function remove({ session, folder }: Snapshot): string {
  const link = join(sessionsHome(), session);
  const linked = existsSync(link) && lstatSync(link).isSymbolicLink() && realpathSync(link) === folder;
  // The manifest goes last, so that a half-deleted session can still be named.
  const files = [...Object.values(FILES).filter((file) => file !== FILES.manifest), FILES.manifest];
  for (const file of files) rmSync(join(folder, file), { recursive: true, force: true });
  if (linked) rmSync(link);
  if (readdirSync(folder).length > 0) return `Deleted ${session}. The other files in ${folder} are kept.`;
  rmdirSync(folder);
  return `Deleted ${session}.`;
}
