/* Completion reads only manifests. It asks no engine, since one may be frozen, and recovers no crashed session. */
import { statSync } from 'node:fs';
import { join } from 'node:path';
import { FILES } from '../../../engine/protocol/session-folder.js';
import type { Snapshot } from '../../../engine/protocol/snapshot.js';
import { readManifest } from '../../../engine/store/manifest.js';
import { sessionsHome } from '../../../engine/util/home.js';
import { listFolder, orNull } from '../../../engine/util/system-files.js';
import { isLiveHere } from '../live-sessions.js';

type StoredSession = Snapshot & { isLive: boolean };

/** Lists the ids and names of the sessions that `wanted` accepts. */
export function sessionNames(wanted: (live: boolean) => boolean): string[] {
  const names = new Set<string>();
  return readAll().flatMap(({ session, name, isLive }) => {
    // A name means the newest session that has it.
    const words = names.has(name) ? [session] : [session, name];
    names.add(name);
    return wanted(isLive) ? words : [];
  });
}

/** Lists the workers of the named session, or else of the one that a command would choose. */
export function workerIds(reference: string | undefined): string[] {
  const all = readAll();
  const found =
    reference === undefined
      ? (all.find((each) => each.isLive) ?? all[0])
      : (all.find(({ session }) => session === reference) ??
        read(reference) ??
        all.find(({ name }) => name === reference));
  return found?.workers.map(({ id }) => id) ?? [];
}

/** The newest session comes first. */
function readAll(): StoredSession[] {
  const home = sessionsHome();
  return (listFolder(home) ?? [])
    .flatMap((name) => read(join(home, name)) ?? [])
    .sort((a, b) => b.started_at - a.started_at);
}

function read(folder: string): StoredSession | null {
  return orNull(() => {
    if (!statSync(join(folder, FILES.manifest)).isFile()) return null;
    const manifest = readManifest(folder);
    return typeof manifest.snapshot.session === 'string'
      ? { ...manifest.snapshot, isLive: isLiveHere(manifest) }
      : null;
  });
}
