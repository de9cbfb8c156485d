import { randomBytes } from 'node:crypto';
import {
  appendFileSync,
  copyFileSync,
  existsSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  rmdirSync,
  rmSync,
  symlinkSync,
  writeFileSync,
} from 'node:fs';
import { basename, dirname, join, resolve } from 'node:path';
import { FILES } from '../protocol/session-folder.js';
import { BenchtopError, codeOf, fileCause, fileRemedy, UsageError } from '../util/errors.js';
import { sessionsHome } from '../util/home.js';
import { DiskReserve } from './disk-reserve.js';
import { requireLocks } from './locks.js';

const OTHER_HOME = 'set BENCHTOP_HOME to another folder';

/** Makes the folder of a new session and lists it among the user's. Nothing that exists is overwritten. */
export function claimFolder(
  name: string,
  reportDir: string | undefined,
  datasetCopy: string | undefined,
): { id: string; folder: string } {
  const home = sessionsHome();
  attempt(home, OTHER_HOME, () => makeFolders(home, 0o700));
  const id = freeId(name, home);
  const folder = reportDir === undefined ? join(home, id) : resolve(reportDir);
  const taken = Object.values(FILES).filter((file) => existsSync(join(folder, file)));
  if (taken.length > 0) {
    const found = taken.includes(FILES.manifest) ? 'a session' : `"${taken[0]}"`;
    throw new UsageError(`${folder} already holds ${found}, which is never overwritten.\nChoose another --report-dir.`);
  }
  const alternative = reportDir === undefined ? `${OTHER_HOME} or give a --report-dir` : 'choose another --report-dir';
  const existed = existsSync(folder);
  attempt(folder, alternative, () => {
    makeFolders(folder);
    // Of two sessions that start at once, only one can create this.
    writeFileSync(join(folder, FILES.lock), '', { flag: 'wx' });
  });
  try {
    attempt(folder, alternative, () => mkdirSync(join(folder, FILES.logs)));
    prepareForWriting(folder, alternative, datasetCopy);
    registerFolder(id, folder);
  } catch (error) {
    // No session has started, so the same command must work once the cause is fixed.
    for (const file of Object.values(FILES)) rmSync(join(folder, file), { recursive: true, force: true });
    if (!existed && readdirSync(folder).length === 0) rmdirSync(folder);
    throw error;
  }
  return { id, folder };
}

/** Takes the reserve, and so refuses a full disk before anything has started. It refuses one without locks too. */
export function prepareForWriting(folder: string, alternative: string, datasetCopy?: string): void {
  const reserve = new DiskReserve(folder);
  try {
    requireLocks(folder);
    if (datasetCopy !== undefined) copyFileSync(datasetCopy, join(folder, FILES.dataset));
    reserve.take();
  } catch (error) {
    reserve.release('all');
    throw new BenchtopError(cannotWrite(folder, alternative, error));
  }
}

/** Lists a folder among the user's sessions, unless its id is there already. */
export function registerFolder(id: string, folder: string): void {
  const entry = join(sessionsHome(), basename(id));
  if (existsSync(entry)) return;
  attempt(sessionsHome(), OTHER_HOME, () => {
    makeFolders(sessionsHome(), 0o700);
    // There may be a link to where the folder used to be.
    rmSync(entry, { force: true });
    symlinkSync(folder, entry);
  });
}

function freeId(name: string, home: string): string {
  const stem = name.replace(/[^\p{L}\p{N}._]+/gu, '-').replace(/^[-.]+|-+$/g, '');
  const id = `${[...stem].slice(0, 40).join('') || 'run'}-${randomBytes(2).toString('hex')}`;
  return lstatSync(join(home, id), { throwIfNoEntry: false }) ? freeId(name, home) : id;
}

function attempt(folder: string, alternative: string, action: () => unknown): void {
  try {
    action();
  } catch (error) {
    throw new UsageError(cannotWrite(folder, alternative, error));
  }
}

function cannotWrite(folder: string, alternative: string, error: unknown): string {
  return `Cannot write to ${folder}: ${fileCause(error)}. Nothing was started.\n${fileRemedy(error)}, or ${alternative}.`;
}

/** Node's own recursive mkdir spins for ever where a parent exists but takes no children, as in /proc. */
function makeFolders(path: string, mode?: number): void {
  if (existsSync(path)) return;
  makeFolders(dirname(path));
  try {
    mkdirSync(path, { mode });
  } catch (error) {
    if (codeOf(error) !== 'EEXIST') throw error;
  }
}

/** Keeps the stack trace of one of benchtop's own processes. Returns the log's path, or `null` if it cannot be written. */
export function logCrash(folder: string, trace: string): string | null {
  const path = join(folder, FILES.logs, 'engine.log');
  try {
    appendFileSync(path, `${trace}\n`);
    return path;
  } catch {
    return null;
  }
}
