import { existsSync, lstatSync, readdirSync, realpathSync, rmdirSync, rmSync } from 'node:fs';
import { join } from 'node:path';
import { listSessions } from '../../../engine/client/find-session.js';
import { FILES } from '../../../engine/protocol/session-folder.js';
import { hasEnded, type Snapshot } from '../../../engine/protocol/snapshot.js';
import { manifestAgeMs } from '../../../engine/store/manifest.js';
import { BenchtopError, EXIT, fileCause, UsageError } from '../../../engine/util/errors.js';
import { sessionsHome } from '../../../engine/util/home.js';
import { durationOrZero, read } from '../../../engine/util/schemas.js';
import { oneLine } from '../../../engine/util/text.js';
import { type Args, textOf } from '../command.js';
import { findUnused } from '../find-ended.js';
import { print } from '../output/print.js';

export async function rm(args: Args): Promise<number> {
  const { words, flags } = args;
  const age = textOf(args, 'older-than');
  if (age !== undefined) {
    if (words.length > 0 || flags.force)
      throw new UsageError('--older-than chooses the sessions itself, so it takes no session and no --force.');
    return removeOlderThan(age);
  }
  if (words.length === 0)
    throw new UsageError(
      'Name the session to delete: benchtop rm SESSION\nList them with benchtop ls, or delete the old ones with --older-than 7d.',
    );
  const found = await Promise.all(words.map((word) => findUnused(word, flags.force === true)));
  for (const session of new Map(found.map((each) => [each.folder, each])).values()) removeAndSay(session);
  return EXIT.ok;
}

async function removeOlderThan(age: string): Promise<number> {
  // Elsewhere a bare number is seconds, but whoever writes 7 here means days.
  const ageMs = /[smhd]$/i.test(age) ? read(durationOrZero, age) : undefined;
  if (ageMs === undefined)
    throw new UsageError(`--older-than takes a duration with its unit, such as 7d or 12h, not "${oneLine(age, 80)}".`);
  let count = 0;
  for (const session of await listSessions()) {
    // The age is read just before each deletion, because `continue` may have reopened the session meanwhile.
    if (!hasEnded(session.state) || (manifestAgeMs(session.folder) ?? 0) <= ageMs) continue;
    removeAndSay(session);
    count++;
  }
  if (count === 0) print(`No session ended more than ${oneLine(age)} ago.`);
  return EXIT.ok;
}

function removeAndSay(session: Snapshot): void {
  try {
    print(remove(session));
  } catch (error) {
    throw new BenchtopError(`Cannot delete ${session.folder}: ${fileCause(error)}.`);
  }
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
