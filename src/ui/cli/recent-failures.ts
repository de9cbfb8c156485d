import { realpathSync } from 'node:fs';
import { hostname } from 'node:os';
import { join } from 'node:path';
import { pidSpace } from '../../engine/processes/proc.js';
import { hasEnded, type Snapshot } from '../../engine/protocol/snapshot.js';
import { manifestAgeMs, readManifest } from '../../engine/store/manifest.js';
import { sessionsHome } from '../../engine/util/home.js';
import { listFolder, orNull } from '../../engine/util/system-files.js';
import { isLiveHere } from './live-sessions.js';

const RECENT_MS = 10 * 60_000;

/** Lists this machine's sessions that have just ended with failures, the latest first. Older manifests are not read. */
export function recentFailures(): Snapshot[] {
  const home = sessionsHome();
  return (listFolder(home) ?? [])
    .map((name) => join(home, name))
    .map((folder) => ({ folder, ageMs: manifestAgeMs(folder) }))
    .flatMap(({ folder, ageMs }) => (ageMs !== null && ageMs < RECENT_MS ? { folder, ageMs } : []))
    .sort((a, b) => a.ageMs - b.ageMs)
    .flatMap(({ folder }) => orNull(() => failedSnapshot(folder)) ?? []);
}

function failedSnapshot(folder: string): Snapshot | null {
  const manifest = readManifest(realpathSync.native(folder));
  const { snapshot } = manifest;
  if (snapshot.host !== hostname() || isLiveHere(manifest)) return null;
  if (hasEnded(snapshot.state)) return hasNewFailures(snapshot) ? snapshot : null;
  // Its engine has died, and no command has cleaned up after it yet.
  return manifest.pid_space === pidSpace() ? { ...snapshot, state: 'interrupted' } : null;
}

/** A queue that is reopened keeps its failed jobs, and those have been shown before. */
function hasNewFailures({ state, samples, failed_earlier: earlier = 0 }: Snapshot): boolean {
  return samples.failed > earlier || state === 'failed' || state === 'interrupted';
}
