import { readdirSync, realpathSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { ControlClient } from '../../engine/client/control-client.js';
import { isAlive, pidSpace } from '../../engine/processes/proc.js';
import { CONTROL_SOCKET, FILES, type SessionManifest } from '../../engine/protocol/session-folder.js';
import { hasEnded } from '../../engine/protocol/snapshot.js';
import { readManifest } from '../../engine/store/manifest.js';
import { sessionsHome } from '../../engine/util/home.js';
import { isRuntimeDir } from '../../engine/util/runtime-dir.js';
import type { LiveSession } from '../top/view.js';

const ANSWER_MS = 1000;

interface Watched extends LiveSession {
  card: SessionManifest;
  link: ControlClient | null;
  /** The one open request, so that a frozen engine collects no backlog. */
  asking: Promise<void> | null;
}

/** This machine's live sessions. Unlike `listSessions` it only looks, and leaves a crashed one to the next command. */
export class LiveSessions {
  private readonly watched = new Map<string, Watched>();
  /** When the cards of the other sessions were written, so that each is read only once. */
  private readonly passed = new Map<string, number>();

  /** The newest first. */
  get latest(): LiveSession[] {
    return [...this.watched.values()]
      .filter(({ snapshot }) => !hasEnded(snapshot.state))
      .sort((a, b) => b.snapshot.started_at - a.snapshot.started_at);
  }

  /** Looks for sessions that have started. A folder that cannot be read counts as none. */
  scan(): void {
    const home = sessionsHome();
    for (const name of attempt(() => readdirSync(home)) ?? []) attempt(() => this.consider(join(home, name)));
  }

  /** Asks each engine anew, and waits a second at most. */
  async refresh(): Promise<void> {
    for (const [folder, each] of this.watched) {
      if (isLive(each.card)) each.asking ??= ask(each);
      else {
        each.link?.close();
        this.watched.delete(folder);
      }
    }
    await Promise.all([...this.watched.values()].map(({ asking }) => asking));
  }

  close(): void {
    for (const { link } of this.watched.values()) link?.close();
    this.watched.clear();
  }

  private consider(entry: string): void {
    const { mtimeMs } = statSync(join(entry, FILES.manifest));
    if (this.passed.get(entry) === mtimeMs) return;
    const folder = realpathSync.native(entry);
    if (this.watched.has(folder)) return;
    const card = readManifest(folder);
    const { snapshot, family } = card;
    if (isLive(card)) this.watched.set(folder, { card, snapshot, family, answering: true, link: null, asking: null });
    else this.passed.set(entry, mtimeMs);
  }
}

/** Resolves with the answer, or when it is late. The request stays open until it is answered. */
function ask(session: Watched): Promise<void> {
  const { runtime_dir } = session.card;
  if (session.link?.closed !== false)
    session.link = isRuntimeDir(runtime_dir) ? new ControlClient(join(runtime_dir, CONTROL_SOCKET)) : null;
  return new Promise((resolve) => {
    const late = setTimeout(() => {
      session.answering = false;
      resolve();
    }, ANSWER_MS);
    void Promise.resolve(session.link?.ask({ ask: 'snapshot' })).then((answer) => {
      clearTimeout(late);
      const fresh = answer && 'snapshot' in answer ? answer.snapshot : null;
      // An engine that is ending closes its socket before it exits, and has said so on its card.
      session.snapshot = fresh ?? attempt(() => readManifest(session.snapshot.folder).snapshot) ?? session.snapshot;
      session.answering = fresh !== null;
      session.asking = null;
      resolve();
    });
  });
}

/** Whether its engine runs on this machine, told without asking it. */
export function isLive({ snapshot, pid_space, engine }: SessionManifest): boolean {
  return (
    !hasEnded(snapshot.state) &&
    pid_space === pidSpace() &&
    isAlive({ pid: engine.pid, startTicks: engine.start_ticks })
  );
}

export function attempt<T>(read: () => T): T | null {
  try {
    return read();
  } catch {
    return null;
  }
}

/** One look at the live sessions. */
export async function liveSessions(): Promise<LiveSession[]> {
  const sessions = new LiveSessions();
  sessions.scan();
  await sessions.refresh();
  const { latest } = sessions;
  sessions.close();
  return latest;
}
