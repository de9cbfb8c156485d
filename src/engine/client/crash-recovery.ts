import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { killOrphans } from '../processes/kill-orphans.js';
import { isLocked } from '../processes/lock.js';
import { isAlive, pidSpace, signal } from '../processes/proc.js';
import { KILL_GRACE_MS } from '../processes/signals.js';
import { FILES, identityOf, REPORT_LIMIT_MS, type SessionManifest } from '../protocol/session-folder.js';
import { hasEnded, type Snapshot } from '../protocol/snapshot.js';
import { findDatabaseFlaw } from '../store/check-database.js';
import { interrupted } from '../store/final-snapshot.js';
import { readManifest, tryReadManifest, updateManifest } from '../store/manifest.js';
import { readOrRecoverManifest } from '../store/manifest-recovery.js';
import { monotonicMs } from '../util/clock.js';
import { holdsWithin } from '../util/deadline.js';
import { removeRuntimeDir } from '../util/runtime-dir.js';
import { launchEngine } from './launch-engine.js';

const GUARDIAN_MARGIN_MS = 3000;
/** A command waits out the default grace period, but not a long `--grace`. */
const MAX_GUARDIAN_WAIT_MS = KILL_GRACE_MS + GUARDIAN_MARGIN_MS;
/** Without a guardian, this command must stay for the whole grace period, so that is capped. */
const MAX_ORPHAN_GRACE_MS = 60_000;
const MANIFEST_REFRESH_MS = 3000;

/**
 * Returns the snapshot of a local session whose engine has gone, or `null` if the engine is alive. After a crash, this
 * ends leftover processes and records the session as interrupted. The session is draining while its guardian waits out
 * a long grace period.
 */
export async function settleIfGone(folder: string): Promise<Snapshot | null> {
  const seen = readManifest(folder);
  const sameSpace = seen.pid_space === pidSpace();
  // The lock alone would report a copy of a live session's folder as dead.
  if ((sameSpace && isAlive(identityOf(seen.engine))) || isInUse(folder)) return null;
  // The engine may have finished, or been replaced, since the first read.
  let manifest = readManifest(folder);
  if (!hasEnded(manifest.snapshot.state) && manifest.engine.pid === seen.engine.pid && sameSpace) {
    if (!(await killLeftovers(folder, manifest))) return { ...manifest.snapshot, state: 'draining', engine_pid: null };
    manifest = readManifest(folder);
  }
  if (hasEnded(manifest.snapshot.state)) return manifest.snapshot;
  if (manifest.engine.pid !== seen.engine.pid || isInUse(folder)) return null;
  removeRuntimeDir(manifest.runtime_dir);
  return recordEnd(folder, manifest);
}

export async function recoverSnapshot(folder: string): Promise<Snapshot> {
  await holdsWithin(MANIFEST_REFRESH_MS, () => !isInUse(folder) || tryReadManifest(folder) !== null);
  return (isInUse(folder) ? readManifest(folder) : readOrRecoverManifest(folder)).snapshot;
}

async function killLeftovers(folder: string, manifest: SessionManifest): Promise<boolean> {
  const graceMs = manifest.grace_ms ?? KILL_GRACE_MS;
  const guardian = manifest.guardian ? identityOf(manifest.guardian) : null;
  // SIGCONT wakes a stopped guardian, and shows whether it exists.
  if (guardian !== null && signal(guardian, 'SIGCONT')) {
    const dueMs = manifest.guardian_due_ms ?? monotonicMs() + graceMs + GUARDIAN_MARGIN_MS;
    if (manifest.guardian_due_ms === undefined) await updateManifest(folder, manifest, { guardian_due_ms: dueMs });
    const leftMs = dueMs - monotonicMs();
    const gone = await holdsWithin(Math.min(leftMs, MAX_GUARDIAN_WAIT_MS), () => !isAlive(guardian));
    if (!gone && leftMs > MAX_GUARDIAN_WAIT_MS) return false;
    signal(guardian, 'SIGKILL');
  }
  if (manifest.family !== null)
    await killOrphans(manifest.family, manifest.engine.start_ticks, Math.min(graceMs, MAX_ORPHAN_GRACE_MS));
  return true;
}

async function recordEnd(folder: string, manifest: SessionManifest): Promise<Snapshot | null> {
  const snapshot = interrupted(manifest.snapshot);
  // A folder with a damaged database is left unchanged, and is checked again each time.
  if (findDatabaseFlaw(folder, false) !== null) return snapshot;
  await rm(join(folder, FILES.reserve), { force: true }).catch(() => undefined);
  if (manifest.killed_by_cancel) {
    // If the report cannot be written, the session counts as interrupted.
    await launchEngine({ cancelled: folder }, AbortSignal.timeout(REPORT_LIMIT_MS)).catch(() => undefined);
    if (isInUse(folder)) return null;
    const after = readManifest(folder).snapshot;
    if (hasEnded(after.state)) return after;
  }
  await updateManifest(folder, manifest, { snapshot });
  return snapshot;
}

function isInUse(folder: string): boolean {
  return isLocked(join(folder, FILES.lock));
}
