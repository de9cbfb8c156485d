import { realpathSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { ControlClient } from '../../engine/client/control-client.js';
import { isAlive, pidSpace } from '../../engine/processes/proc.js';
import { CONTROL_SOCKET, FILES, identityOf, type SessionManifest } from '../../engine/protocol/session-folder.js';
import { hasEnded } from '../../engine/protocol/snapshot.js';
import { FRESH_MANIFEST_MS, manifestAgeMs, readManifest, tryReadManifest } from '../../engine/store/manifest.js';
import { sessionsHome } from '../../engine/util/home.js';
import { isRuntimeDir } from '../../engine/util/runtime-dir.js';
import { listFolder, orNull } from '../../engine/util/system-files.js';
import type { LiveSession } from '../state/machine.js';

const ANSWER_MS = 1000;

interface Tracked extends LiveSession {
  manifest: SessionManifest;
  client: ControlClient | null;
  /** Only one request is open at a time, so that a frozen engine collects no backlog. */
  pending: Promise<void> | null;
}

/** Tracks this machine's live sessions, and those inside Slurm jobs. Unlike `listSessions`, it never recovers a crashed one. */
export class LiveSessions {
  private readonly tracked = new Map<string, Tracked>();
  /** The modification times of the other sessions' manifests, so that each is read only once. */
  private readonly skipped = new Map<string, number>();

  /** The newest session comes first. */
  get latest(): LiveSession[] {
    return [...this.tracked.values()]
      .filter(({ snapshot }) => !hasEnded(snapshot.state))
      .map(({ snapshot, answering, sessionTag }) => ({ snapshot, answering, sessionTag }))
      .sort((a, b) => b.snapshot.started_at - a.snapshot.started_at);
  }

  /** Finds sessions that have started, and skips folders that cannot be read. */
  scan(): void {
    const home = sessionsHome();
    for (const name of listFolder(home) ?? []) orNull(() => this.consider(join(home, name)));
  }

  /** Asks each engine again, and waits a second at most. */
  async refresh(): Promise<void> {
    for (const [folder, each] of this.tracked) {
      if (isLiveHere(each.manifest)) each.pending ??= ask(each);
      else if (isLiveInSlurm(each.manifest)) each.snapshot = tryReadManifest(folder)?.snapshot ?? each.snapshot;
      else {
        each.client?.close();
        this.tracked.delete(folder);
      }
    }
    await Promise.all([...this.tracked.values()].map(({ pending }) => pending));
  }

  close(): void {
    for (const { client } of this.tracked.values()) client?.close();
    this.tracked.clear();
  }

  private consider(entry: string): void {
    const { mtimeMs } = statSync(join(entry, FILES.manifest));
    if (this.skipped.get(entry) === mtimeMs) return;
    const folder = realpathSync.native(entry);
    if (this.tracked.has(folder)) return;
    const manifest = readManifest(folder);
    const { snapshot, family: sessionTag } = manifest;
    if (isLiveHere(manifest) || isLiveInSlurm(manifest))
      this.tracked.set(folder, { manifest, snapshot, sessionTag, answering: true, client: null, pending: null });
    else this.skipped.set(entry, mtimeMs);
  }
}

/** Resolves with the answer, or when it is late. The request stays open until it is answered. */
function ask(session: Tracked): Promise<void> {
  const { runtime_dir } = session.manifest;
  if (session.client?.closed !== false)
    session.client = isRuntimeDir(runtime_dir) ? new ControlClient(join(runtime_dir, CONTROL_SOCKET)) : null;
  return new Promise((resolve) => {
    const late = setTimeout(() => {
      session.answering = false;
      resolve();
    }, ANSWER_MS);
    void Promise.resolve(session.client?.ask({ ask: 'snapshot' })).then((answer) => {
      clearTimeout(late);
      const fresh = answer && 'snapshot' in answer ? answer.snapshot : null;
      // An ending engine closes its socket before it exits, and its manifest then has the last state.
      session.snapshot = fresh ?? tryReadManifest(session.snapshot.folder)?.snapshot ?? session.snapshot;
      session.answering = fresh !== null;
      session.pending = null;
      resolve();
    });
  });
}

/** Whether the session's engine runs on this machine. The engine itself is not asked. */
export function isLiveHere({ snapshot, pid_space, engine }: SessionManifest): boolean {
  return !hasEnded(snapshot.state) && pid_space === pidSpace() && isAlive(identityOf(engine));
}

/** A session on several machines inside `sbatch` is known only by its manifest, which it keeps fresh. */
function isLiveInSlurm({ slurm, snapshot, pid_space }: SessionManifest): boolean {
  if (!slurm || !snapshot.hosts || hasEnded(snapshot.state) || pid_space === pidSpace()) return false;
  return (manifestAgeMs(snapshot.folder) ?? Number.POSITIVE_INFINITY) < FRESH_MANIFEST_MS;
}

/** Reads the live sessions once. */
export async function liveSessions(): Promise<LiveSession[]> {
  const sessions = new LiveSessions();
  sessions.scan();
  await sessions.refresh();
  const { latest } = sessions;
  sessions.close();
  return latest;
}
