import { existsSync, readFileSync, statSync, utimesSync } from 'node:fs';
import { join } from 'node:path';
import type { Report } from '../protocol/report.js';
import { FILES, type SessionManifest } from '../protocol/session-folder.js';
import { hasEnded } from '../protocol/snapshot.js';
import { BenchtopError, codeOf, fileCause } from '../util/errors.js';
import { orNull } from '../util/system-files.js';
import { isRecord } from '../util/values.js';
import { replaceJson } from '../util/write-file.js';

/** A live engine has rewritten its manifest within this time. */
export const FRESH_MANIFEST_MS = 5000;

/** `session.json` is missing, empty or garbled, as a power cut can leave it. The other files may be sound. */
export class DamagedManifestError extends BenchtopError {}

/** Reads `session.json`. The folder may have been moved since it was written. */
export function readManifest(folder: string): SessionManifest {
  const path = join(folder, FILES.manifest);
  const damaged = (cause: string): Error =>
    new DamagedManifestError(`Cannot read ${path}: ${cause}.\nIf the folder was copied, copy all of it.`);
  let manifest: unknown;
  try {
    manifest = JSON.parse(readFileSync(path, 'utf8'));
  } catch (error) {
    if (!existsSync(folder)) throw folderGone(folder);
    if (error instanceof SyntaxError) throw damaged('it is empty or damaged');
    if (codeOf(error) === 'ENOENT') throw damaged(fileCause(error));
    throw new BenchtopError(`Cannot read ${path}: ${fileCause(error)}.\nCheck the file and its permissions.`);
  }
  if (isRecord(manifest) && typeof manifest.format === 'number' && manifest.format !== 1)
    throw new BenchtopError(`${path} has a format that this benchtop does not know.\nUpgrade benchtop.`);
  if (!isManifest(manifest)) throw damaged('it is damaged');
  return { ...manifest, snapshot: { ...manifest.snapshot, folder } };
}

export function tryReadManifest(folder: string): SessionManifest | null {
  return orNull(() => readManifest(folder));
}

/** The time since the manifest was last written. For an ended session, that is the time since its end. */
export function manifestAgeMs(folder: string): number | null {
  return orNull(() => Date.now() - statSync(join(folder, FILES.manifest)).mtimeMs);
}

/** Keeps the file's modification time, which says when the session ended. */
export async function rewriteEndedManifest(folder: string, manifest: SessionManifest): Promise<void> {
  const path = join(folder, FILES.manifest);
  const before = statSync(path, { throwIfNoEntry: false });
  await replaceJson(path, manifest);
  if (before) orNull(() => utimesSync(path, before.atime, before.mtime));
}

/**
 * Changes the manifest for an engine that cannot, unless the session has since ended or has a new engine. It never
 * rejects.
 */
export async function updateManifest(
  folder: string,
  seen: SessionManifest,
  changes: Partial<SessionManifest>,
): Promise<void> {
  const manifest = tryReadManifest(folder);
  if (manifest === null || manifest.engine.pid !== seen.engine.pid || hasEnded(manifest.snapshot.state)) return;
  await replaceJson(join(folder, FILES.manifest), { ...manifest, ...changes }).catch(() => undefined);
}

/** The stored report, or `null` if there is none that can be read. */
export function readSummary(folder: string): Report | null {
  const report = orNull(() => JSON.parse(readFileSync(join(folder, FILES.summary), 'utf8')));
  return isRecord(report?.samples) ? report : null;
}

/** Whether benchtop made this folder. Other programs have a `session.json` or an `events.db` too. */
export function isSessionFolder(folder: string): boolean {
  const has = (name: string): boolean => existsSync(join(folder, name));
  return has(FILES.lock) || (has(FILES.events) && (has(FILES.settings) || has(FILES.summary)));
}

export function folderGone(folder: string, exitCode?: number): BenchtopError {
  return new BenchtopError(
    `The session's folder, ${folder}, has been deleted or moved.\nIf it was moved, name the new folder: benchtop report FOLDER`,
    exitCode,
  );
}

function isManifest(value: unknown): value is SessionManifest {
  if (!isRecord(value) || !isRecord(value.engine) || !isRecord(value.snapshot)) return false;
  const { session, state, samples, workers } = value.snapshot;
  return typeof session === 'string' && typeof state === 'string' && isRecord(samples) && Array.isArray(workers);
}
