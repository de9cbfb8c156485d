import { hostname } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Control, Response, SessionHandle } from '../protocol/control.js';
import type { Query, QueryResult } from '../protocol/inspect.js';
import { CONTROL_SOCKET } from '../protocol/session-folder.js';
import { hasEnded, type Snapshot } from '../protocol/snapshot.js';
import type { EndedSessionQueries } from '../store/ended-session-queries.js';
import { readManifest, tryReadManifest } from '../store/manifest.js';
import { nowMs } from '../util/clock.js';
import { BenchtopError } from '../util/errors.js';
import { isRuntimeDir } from '../util/runtime-dir.js';
import { ControlClient } from './control-client.js';
import { cancelBySignal, endIfStuck, failIfStuck, isOutOfReach, notOurs } from './stuck-engine.js';

const POLL_MS = 100;
/** An engine makes its socket again within this time. */
const SOCKET_RETURN_MS = 2000;

/** The session in a folder, reached through its engine while it has one. */
export class FolderSession implements SessionHandle {
  private link: ControlClient | null = null;
  private last: Snapshot | null = null;
  private seen: Snapshot | null = null;
  private record: Promise<EndedSessionQueries> | null = null;
  private closed = false;

  constructor(readonly folder: string) {}

  async snapshot(): Promise<Snapshot> {
    const snapshot = this.last ?? (await this.look());
    this.seen = snapshot;
    if (hasEnded(snapshot.state)) this.last = snapshot;
    return snapshot;
  }

  async control(control: Control): Promise<string> {
    const over = new AbortController();
    const watch = control.verb === 'cancel' ? endIfStuck : failIfStuck;
    try {
      return await Promise.race([this.order(control, over.signal), watch(this.folder, over.signal)]);
    } finally {
      over.abort();
    }
  }

  async inspect<Asked extends Query>(query: Asked): Promise<QueryResult<Asked['about']>> {
    const { state, workers } = (this.link?.closed === false && this.seen) || (await this.snapshot());
    const answer = hasEnded(state) ? await this.askRecord(query) : await this.askEngine(query);
    const pid = query.about === 'worker' ? workers.find(({ id }) => id === query.id)?.pid : null;
    if (!pid) return answer as QueryResult<Asked['about']>;
    const { listTree } = await import('./process-tree.js');
    return { ...answer, processes: await listTree(pid) } as QueryResult<Asked['about']>;
  }

  close(): void {
    this.closed = true;
    void this.record?.then((record) => record.close()).catch(() => undefined);
    this.link?.close();
  }

  private async order(control: Control, over: AbortSignal): Promise<string> {
    const before = this.link?.closed === false ? this.last : await this.reach();
    // An order that was given up on must not take effect when the engine wakes.
    over.throwIfAborted();
    const response =
      before !== null && hasEnded(before.state) ? null : await this.link?.ask({ ask: 'control', control });
    if (response && 'done' in response) return response.done;
    if (response && 'error' in response) throw new BenchtopError(response.error, response.exit_code);
    const { session, state, host, engine_pid } = await this.snapshot();
    if (state === 'elsewhere') throw new BenchtopError(`${session} runs on ${host}. Give the command there.`);
    if (!hasEnded(state) && control.verb === 'cancel') return this.cancelWithoutSocket();
    if (!hasEnded(state)) {
      throw new BenchtopError(
        engine_pid === null
          ? `The engine of ${session} has died, and its workers are being ended.\nWait for that with: benchtop wait ${session}`
          : `The engine of ${session} runs, but its socket cannot be reached from here.\nTo end the session, run: benchtop cancel ${session}`,
      );
    }
    if (control.verb === 'cancel' && state === 'cancelled' && tryReadManifest(this.folder)?.killed_by_cancel)
      return 'The session is cancelled. Its engine did not answer, so it was killed.';
    const ended = `${session} has already ended (${state}).`;
    if (['cancel', 'stop', 'kill'].includes(control.verb)) return ended;
    throw new BenchtopError(`${ended} See the live ones: benchtop ls`);
  }

  /** A snapshot, once the engine has had the time to make a socket again that was removed. */
  private async reach(): Promise<Snapshot> {
    for (const deadlineMs = nowMs() + SOCKET_RETURN_MS; ; ) {
      const snapshot = await this.snapshot();
      const noEngine = snapshot.engine_pid === null || snapshot.state === 'elsewhere';
      if (noEngine || this.closed || this.link?.closed === false || nowMs() > deadlineMs) return snapshot;
      await sleep(POLL_MS);
    }
  }

  /** The wait ends, since a silent engine is killed meanwhile and every step of an engine's end has a deadline. */
  private async cancelWithoutSocket(): Promise<string> {
    const card = readManifest(this.folder);
    if (!cancelBySignal(card) && isOutOfReach(card)) throw notOurs(card, 'cannot be reached through its socket');
    let last = await this.snapshot();
    for (; !hasEnded(last.state) && !this.closed; last = await this.snapshot()) await sleep(POLL_MS);
    return last.state === 'cancelled' ? 'The session is cancelled.' : `${last.session} has ended (${last.state}).`;
  }

  private async askEngine(query: Query): Promise<QueryResult> {
    const response = await this.link?.ask({ ask: 'inspect', query });
    if (response && 'answer' in response) return response.answer;
    if (hasEnded((await this.snapshot()).state)) return this.askRecord(query);
    throw new BenchtopError(response && 'error' in response ? response.error : 'The engine cannot be reached.');
  }

  private async askRecord(query: Query): Promise<QueryResult> {
    this.record ??= import('../store/ended-session-queries.js').then(
      ({ EndedSessionQueries }) => new EndedSessionQueries(this.folder),
    );
    return (await this.record).answer(query);
  }

  private async look(): Promise<Snapshot> {
    let answer: Response | null | undefined = await this.link?.ask({ ask: 'snapshot' });
    for (let tries = 0; !(answer && 'snapshot' in answer); tries++) {
      const card = tryReadManifest(this.folder);
      if (card === null) return (await import('./crash-recovery.js')).recoverSnapshot(this.folder);
      if (hasEnded(card.snapshot.state) || this.closed) return card.snapshot;
      if (card.snapshot.host !== hostname()) return { ...card.snapshot, state: 'elsewhere' };
      if (tries > 0) {
        // Loaded only now, since it needs a native library and is seldom called for.
        const { settleIfGone } = await import('./crash-recovery.js');
        const settled = await settleIfGone(this.folder);
        if (settled !== null || tries > 10) return settled ?? card.snapshot;
        await sleep(20);
      }
      if (this.closed || !isRuntimeDir(card.runtime_dir)) continue;
      if (this.link === null || this.link.closed) this.link = new ControlClient(join(card.runtime_dir, CONTROL_SOCKET));
      answer = await this.link.ask({ ask: 'snapshot' });
    }
    return answer.snapshot;
  }
}
