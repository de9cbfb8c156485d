import { join } from 'node:path';
import type { Hooks } from '../hooks/hooks.js';
import { holdLock } from '../processes/lock.js';
import { FILES } from '../protocol/session-folder.js';
import type { Snapshot } from '../protocol/snapshot.js';
import { tryReadManifest } from '../store/manifest.js';
import { within } from '../util/deadline.js';
import { replaceJson } from '../util/write-file.js';

const WRITE_LIMIT_MS = 30_000;

/**
 * Runs the hooks that are left once a session has ended and its folder is unlocked, so that they can use any command
 * on it. Their warnings are added to `last` and to `session.json`. It never rejects.
 */
export async function runLastHooks(hooks: Hooks, last: Snapshot): Promise<Snapshot> {
  await hooks.finish(last);
  const late = hooks.warnings.filter(({ message }) => !last.warnings.some((known) => known.message === message));
  last.warnings = [...last.warnings, ...late];
  if (hooks.areGiven)
    await within(
      WRITE_LIMIT_MS,
      recordDone(last).catch(() => undefined),
    );
  return last;
}

async function recordDone({ folder, warnings }: Snapshot): Promise<void> {
  const unlock = await holdLock(join(folder, FILES.lock));
  if (unlock === null) return;
  try {
    const manifest = tryReadManifest(folder);
    // The session may have been continued meanwhile.
    if (manifest?.engine.pid !== process.pid) return;
    const snapshot = { ...manifest.snapshot, warnings };
    await replaceJson(join(folder, FILES.manifest), { ...manifest, hooks_running: false, snapshot });
  } finally {
    unlock();
  }
}
