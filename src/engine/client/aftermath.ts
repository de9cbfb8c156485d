import { rm } from 'node:fs/promises';
import { join } from 'node:path';
import { isLocked } from '../processes/lock.js';
import { isAlive, pidSpace } from '../processes/proc.js';
import { sweepFamily } from '../processes/sweep.js';
import { EXIT } from '../protocol/errors.js';
import { FILES, type SessionCard } from '../protocol/folder.js';
import { withoutCurrentValues } from '../protocol/gpus.js';
import { removeRuntimeDir } from '../protocol/runtime-dir.js';
import { hasEnded, NO_READINGS, type Snapshot } from '../protocol/snapshot.js';
import { replaceJson } from '../protocol/write-file.js';
import { readCard } from './card.js';

/**
 * For a session of this host whose engine does not answer: its last snapshot if the engine has gone, else `null`.
 * After a crash, this ends whatever the guardian could not, and records the session as interrupted.
 */
export async function settleIfGone(folder: string): Promise<Snapshot | null> {
  const seen = readCard(folder);
  const sameSpace = seen.pid_space === pidSpace();
  // The lock alone would call a copy of a live session's folder dead.
  if (sameSpace && isAlive({ pid: seen.engine.pid, startTicks: seen.engine.start_ticks })) return null;
  if (isLocked(join(folder, FILES.lock))) return null;
  // The engine may have ended in good order, or another one taken over, since the first look.
  const card = readCard(folder);
  if (hasEnded(card.snapshot.state)) return card.snapshot;
  if (card.engine.pid !== seen.engine.pid) return null;
  if (sameSpace && card.family !== null) await sweepFamily(card.family, card.engine.start_ticks, 2000);
  removeRuntimeDir(card.runtime_dir);
  await rm(join(folder, FILES.reserve), { force: true }).catch(() => undefined);
  const snapshot = interrupted(card.snapshot);
  // A folder that cannot be written to is judged anew each time.
  await replaceJson(join(folder, FILES.card), { ...card, snapshot } satisfies SessionCard).catch(() => undefined);
  return snapshot;
}

function interrupted(last: Snapshot): Snapshot {
  const { samples } = last;
  return {
    ...last,
    state: 'interrupted',
    engine_pid: null,
    eta_s: null,
    exit_code: EXIT.failed,
    failure: `The engine of ${last.session} died. What it had recorded is kept.\nRun what is left with benchtop continue ${last.session}, or see it with benchtop report ${last.session}`,
    samples: { ...samples, in_flight: 0, cancelled: samples.cancelled + samples.in_flight },
    workers: last.workers.map((worker) => ({
      ...worker,
      ...NO_READINGS,
      state: 'down',
      pid: null,
      uptime_s: null,
      in_flight: 0,
    })),
    gpus: last.gpus.map(withoutCurrentValues),
    host_use: null,
    iteration_address: null,
  };
}
