import { lstatSync, mkdirSync, mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { basename, dirname, join, resolve } from 'node:path';
import { BenchtopError, codeOf, fileCause, fileRemedy } from './errors.js';

/** A socket's path holds 107 bytes, of which ours need this many below the temporary directory. */
const OWN_BYTES = 55;

export class RuntimeDirError extends BenchtopError {
  constructor(
    readonly problem: string,
    readonly advice: string,
  ) {
    super(`${problem}.\n${advice}`);
  }
}

/** Makes a folder for one session's sockets that only this user can enter. XDG_RUNTIME_DIR would go at logout. */
export function makeRuntimeDir(): string {
  const temporary = resolve(tmpdir());
  const parent = join(Buffer.byteLength(temporary) + OWN_BYTES > 107 ? '/tmp' : temporary, parentName());
  try {
    makeParent(parent);
    return mkdtempSync(join(parent, 's'));
  } catch (error) {
    if (error instanceof RuntimeDirError) throw error;
    throw new RuntimeDirError(
      `Cannot create a folder in ${parent}: ${fileCause(error)}`,
      `${fileRemedy(error)}, or set TMPDIR to another folder.`,
    );
  }
}

/** Makes a runtime folder again after a cleaner of temporary files has removed it. */
export function restoreRuntimeDir(path: string): void {
  mkdirSync(dirname(dirname(path)), { recursive: true });
  makeParent(dirname(path));
  mkdirSync(path, { mode: 0o700, recursive: true });
}

/** Whether a recorded path is one of this user's runtime folders. A session's folder may come from anywhere. */
export function isRuntimeDir(path: string): boolean {
  return basename(dirname(path)) === parentName() && /^s\w{6}$/.test(basename(path)) && isPrivate(dirname(path));
}

export function removeRuntimeDir(path: string): void {
  try {
    if (isRuntimeDir(path)) rmSync(path, { recursive: true, force: true });
  } catch {
    // A temporary folder that stays behind must not hide the caller's result or its own error.
  }
}

function makeParent(parent: string): void {
  try {
    mkdirSync(parent, { mode: 0o700 });
  } catch (error) {
    if (codeOf(error) !== 'EEXIST') throw error;
  }
  if (!isPrivate(parent))
    throw new RuntimeDirError(
      `${parent} is not a folder that is yours alone`,
      'Remove it, or set TMPDIR to another folder.',
    );
}

function parentName(): string {
  return `benchtop-${process.getuid?.()}`;
}

function isPrivate(path: string): boolean {
  try {
    const stats = lstatSync(path);
    return stats.isDirectory() && stats.uid === process.getuid?.() && (stats.mode & 0o077) === 0;
  } catch {
    return false;
  }
}
