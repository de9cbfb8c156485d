import { statSync } from 'node:fs';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { ENGINE_TITLE } from '../plan/launch.js';
import { childrenOf, isAlive, pidSpace, readProcess, readProcFile, signal } from '../processes/proc.js';
import {
  CONTROL_SOCKET,
  FILES,
  identityOf,
  REPORT_LIMIT_MS,
  type SessionManifest,
} from '../protocol/session-folder.js';
import { hasEnded } from '../protocol/snapshot.js';
import { tryReadManifest, updateManifest } from '../store/manifest.js';
import { monotonicMs } from '../util/clock.js';
import { holdsWithin } from '../util/deadline.js';
import { BenchtopError } from '../util/errors.js';
import { formatDuration } from '../util/format.js';
import { isRuntimeDir } from '../util/runtime-dir.js';
import { ControlClient } from './control-client.js';

const PROBE_INTERVAL_MS = 500;
const GIVE_UP_MS = 4000;
/** `cancel` sends SIGTERM and SIGCONT after this much silence, and SIGKILL after `KILL_MS` more. */
const WAKE_MS = 1000;
const KILL_MS = 8000;
const DEATH_WAIT_MS = 30_000;

/** Rejects once the engine is silent. A responsive engine may take as long as it needs. */
export async function failIfStuck(folder: string, abortSignal: AbortSignal): Promise<never> {
  const { snapshot, engine } = await untilSilent(folder, GIVE_UP_MS, abortSignal);
  throw new BenchtopError(
    `The engine of ${snapshot.session} (PID ${engine.pid}) has not answered for ${formatDuration(GIVE_UP_MS)}.\n` +
      `Try again later, or end the session with: benchtop cancel ${snapshot.session}`,
  );
}

/** Runs beside a `cancel`. It wakes a silent engine, kills one that stays silent, and rejects if that fails. */
export async function endIfStuck(folder: string, abortSignal: AbortSignal): Promise<never> {
  for (;;) {
    const manifest = await untilSilent(folder, WAKE_MS, abortSignal);
    const own = cancelBySignal(manifest);
    if (!(await isSilent(folder, KILL_MS, abortSignal))) continue;
    const { session } = manifest.snapshot;
    if (!own) throw foreignEngineError(manifest, 'does not answer');
    await kill(folder, manifest);
    if (!(await holdsWithin(DEATH_WAIT_MS, () => abortSignal.aborted || !isAlive(identityOf(manifest.engine)))))
      throw new BenchtopError(
        `The engine of ${session} (PID ${manifest.engine.pid}) is stuck in the kernel, and SIGKILL has not ended it.\n` +
          `Check the file system of ${folder}, then run: benchtop cancel ${session}`,
      );
  }
}

/** Returns false if benchtop may not signal the engine's process. */
export function cancelBySignal(manifest: SessionManifest): boolean {
  const engine = identityOf(manifest.engine);
  // A session that was started through the library runs inside the user's own program.
  if (manifest.pid_space !== pidSpace() || !readProcFile(engine.pid, 'cmdline')?.split('\0').includes(ENGINE_TITLE))
    return false;
  return signal(engine, 'SIGTERM') && signal(engine, 'SIGCONT');
}

export function isOutOfReach(manifest: SessionManifest): boolean {
  return manifest.pid_space !== pidSpace() || isAlive(identityOf(manifest.engine));
}

export function foreignEngineError({ snapshot, engine }: SessionManifest, problem: string): BenchtopError {
  return new BenchtopError(
    `The engine of ${snapshot.session} ${problem}. It runs inside another program or container, which benchtop does not signal.\n` +
      `End that program yourself (PID ${engine.pid} where it runs). Its workers end with it.`,
  );
}

async function kill(folder: string, manifest: SessionManifest): Promise<void> {
  const engine = identityOf(manifest.engine);
  await updateManifest(folder, manifest, { killed_by_cancel: true });
  const helpers = childrenOf(engine.pid).flatMap((pid) => readProcess(pid) ?? []);
  // The guardian and the other helpers end when the engine does, unless they are stopped.
  if (signal(engine, 'SIGKILL')) for (const helper of helpers) signal(helper, 'SIGCONT');
}

async function untilSilent(folder: string, limitMs: number, abortSignal: AbortSignal): Promise<SessionManifest> {
  for (;;) {
    await sleep(PROBE_INTERVAL_MS, null, { signal: abortSignal });
    const manifest = (await isSilent(folder, limitMs, abortSignal)) ? tryReadManifest(folder) : null;
    if (manifest !== null) return manifest;
  }
}

/** Returns true if a live engine neither replies nor refreshes its manifest within `limitMs`. */
async function isSilent(folder: string, limitMs: number, abortSignal: AbortSignal): Promise<boolean> {
  const manifest = tryReadManifest(folder);
  if (manifest === null || hasEnded(manifest.snapshot.state) || !isRuntimeDir(manifest.runtime_dir)) return false;
  const writtenMs = (): number | undefined =>
    statSync(join(folder, FILES.manifest), { throwIfNoEntry: false })?.mtimeMs;
  const before = writtenMs();
  const local = manifest.pid_space === pidSpace();
  const client = new ControlClient(join(manifest.runtime_dir, CONTROL_SOCKET));
  let answered = false;
  void client.ask({ ask: 'snapshot' }).then((response) => {
    answered = response !== null;
  });
  const gone = (): boolean => (local ? !isAlive(identityOf(manifest.engine)) : client.closed);
  const responded = await holdsWithin(
    limitMs,
    () => answered || abortSignal.aborted || gone() || writtenMs() !== before,
  );
  client.close();
  return !responded && !(local && isWritingReport(manifest));
}

/** Writing a long report blocks the engine, and must not be mistaken for a hang. */
function isWritingReport({ engine, reporting_since_ms: sinceMs }: SessionManifest): boolean {
  const stopped = readProcess(engine.pid)?.state.toUpperCase() === 'T';
  return sinceMs !== undefined && monotonicMs() - sinceMs < REPORT_LIMIT_MS && !stopped;
}
