import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { FILES } from '../protocol/session-folder.js';
import { BenchtopError, fileCause, fileRemedy } from '../util/errors.js';

/** What to tell the user when a running session can no longer write to its folder. */
export function storageFailure(folder: string, id: string, error: unknown): string {
  if (isGone(folder)) return goneMessage(folder);
  return (
    `Cannot write to ${folder}: ${fileCause(error)}. What was recorded is kept.\n` +
    `${fileRemedy(error)}, then run: benchtop continue ${id}`
  );
}

/** Returns the same advice for a session that has ended, and lacks only its report. */
export function reportFailure(folder: string, error: unknown): string {
  if (isGone(folder)) return goneMessage(folder);
  if (error instanceof BenchtopError) return error.message;
  return `Cannot write the report: ${fileCause(error)}.\n${fileRemedy(error)}, then run: benchtop report ${folder}`;
}

function isGone(folder: string): boolean {
  return !existsSync(join(folder, FILES.lock)) && !existsSync(join(folder, FILES.events));
}

function goneMessage(folder: string): string {
  return (
    `The session's folder, ${folder}, was deleted or moved while it ran.\n` +
    'If it was deleted, its results are lost: start a new session. If it was moved, give its new path to benchtop report.'
  );
}
