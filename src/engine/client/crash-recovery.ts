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

/** A guardian that is still there this long after the grace is stuck. */
const GUARDIAN_MARGIN_MS = 3000;
/** One look waits out the default grace, but not a long `--grace`. */
const MAX_GUARDIAN_WAIT_MS = KILL_GRACE_MS + GUARDIAN_MARGIN_MS;
/** With no guardian left, the command that looks must stay for the whole grace, so that is limited. */
const MAX_ORPHAN_GRACE_MS = 60_000;
/** A live engine writes its card anew within this time. */
const MANIFEST_REFRESH_MS = 3000;

/**
 * For a session of this host whose engine does not answer: its snapshot if the engine has gone, else `null`.
 * After a crash, this ends whatever the guardian could not, and records the session as interrupted.
 * While the guardian is still waiting out a long grace, the session is draining.
 */
export async function settleIfGone(folder: string): Promise<Snapshot | null> {
  const seen = readManifest(folder);
  const sameSpace = seen.pid_space === pidSpace();
  // The lock alone would call a copy of a live session's folder dead.
  if ((sameSpace && isAlive(identityOf(seen.engine))) || isInUse(folder)) return null;
  // The engine may have ended in good order, or another one taken over, since the first look.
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

/** The snapshot of a session whose card is damaged. */
export async function recoverSnapshot(folder: string): Promise<Snapshot> {
  await holdsWithin(MANIFEST_REFRESH_MS, () => !isInUse(folder) || tryReadManifest(folder) !== null);
  return (isInUse(folder) ? readManifest(folder) : readOrRecoverManifest(folder)).snapshot;
}

/** Returns false if the guardian is still at it, and has time left. */
async function killLeftovers(folder: string, manifest: SessionManifest): Promise<boolean> {
  const graceMs = manifest.grace_ms ?? KILL_GRACE_MS;
  const guardian = manifest.guardian ? identityOf(manifest.guardian) : null;
  // SIGCONT wakes a guardian that was stopped, and tells whether there is one.
  if (guardian !== null && signal(guardian, 'SIGCONT')) {
    const dueMs = manifest.guardian_due_ms ?? monotonicMs() + graceMs + GUARDIAN_MARGIN_MS;
    if (manifest.guardian_due_ms === undefined) await updateManifest(folder, manifest, { guardian_due_ms: dueMs });
    const leftMs = dueMs - monotonicMs();
    if (
      !(await holdsWithin(Math.min(leftMs, MAX_GUARDIAN_WAIT_MS), () => !isAlive(guardian))) &&
      leftMs > MAX_GUARDIAN_WAIT_MS
    )
      return false;
    signal(guardian, 'SIGKILL');
  }
  if (manifest.family !== null)
    await killOrphans(manifest.family, manifest.engine.start_ticks, Math.min(graceMs, MAX_ORPHAN_GRACE_MS));
  return true;
}

async function recordEnd(folder: string, manifest: SessionManifest): Promise<Snapshot | null> {
  const snapshot = interrupted(manifest.snapshot);
  // A folder with a damaged record is left as it is. Like one that cannot be written to, it is judged anew each time.
  if (findDatabaseFlaw(folder, false) !== null) return snapshot;
  await rm(join(folder, FILES.reserve), { force: true }).catch(() => undefined);
  if (manifest.killed_by_cancel) {
    // If the report cannot be written, the session counts as interrupted, whose advice then leads to the cause.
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
