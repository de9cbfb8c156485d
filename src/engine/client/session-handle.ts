import { hostname } from 'node:os';
import { join } from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Control, Response, SessionHandle } from '../protocol/control.js';
import type { Query, QueryResult, WorkerDetail } from '../protocol/inspect.js';
import type { JobRequest } from '../protocol/jobs.js';
import { CONTROL_SOCKET } from '../protocol/session-folder.js';
import { hasEnded, type Snapshot } from '../protocol/snapshot.js';
import { readManifest, tryReadManifest } from '../store/manifest.js';
import type { EndedSessionQueries } from '../store/queries.js';
import { nowMs } from '../util/clock.js';
import { BenchtopError } from '../util/errors.js';
import { isRuntimeDir } from '../util/runtime-dir.js';
import { ControlClient } from './control-client.js';
import { SessionElsewhere } from './elsewhere.js';
import { cancelBySignal, endIfStuck, failIfStuck, foreignEngineError, isOutOfReach } from './stuck-engine.js';

const POLL_MS = 100;
/** An engine recreates a removed socket within this time. */
const SOCKET_RETURN_MS = 2000;

/** Reaches a session by its folder: through its engine while that runs, and through its files afterwards. */
export class FolderSession implements SessionHandle {
  private client: ControlClient | null = null;
  private finalSnapshot: Snapshot | null = null;
  private latestSnapshot: Snapshot | null = null;
  private store: Promise<EndedSessionQueries> | null = null;
  private closed = false;
  private readonly elsewhere: SessionElsewhere;

  constructor(
    readonly folder: string,
    private readonly options: { statusOnly?: boolean } = {},
  ) {
    this.elsewhere = new SessionElsewhere(folder, (client) => {
      this.client?.close();
      this.client = client;
      if (this.closed) client.close();
    });
  }

  async snapshot(waitMs?: number): Promise<Snapshot> {
    const snapshot = this.finalSnapshot ?? (await this.fetchSnapshot(waitMs));
    this.latestSnapshot = snapshot;
    if (hasEnded(snapshot.state)) this.finalSnapshot = snapshot;
    return snapshot;
  }

  control(control: Control): Promise<string> {
    const watchdog = control.verb === 'cancel' ? endIfStuck : failIfStuck;
    return this.withWatchdog(watchdog, (abortSignal) => this.sendControl(control, abortSignal));
  }

  /** Resolves with the job's id, or with `null` if the session has ended or is about to. */
  addJob(job: JobRequest): Promise<number | null> {
    return this.withWatchdog(failIfStuck, (abortSignal) => this.sendJob(job, abortSignal));
  }

  async inspect<Asked extends Query>(query: Asked): Promise<QueryResult<Asked['about']>> {
    const { state, workers, host } = (this.client?.closed === false && this.latestSnapshot) || (await this.snapshot());
    const answer = hasEnded(state) ? await this.askStore(query) : await this.askEngine(query);
    const worker = query.about === 'worker' ? workers.find(({ id }) => id === query.id) : undefined;
    // The PID of another machine means nothing here.
    const pid = worker?.host === undefined && host === hostname() ? worker?.pid : null;
    if (!pid) return answer as QueryResult<Asked['about']>;
    const { listTree } = await import('./process-tree.js');
    return { ...(answer as WorkerDetail), processes: await listTree(pid) } as QueryResult<Asked['about']>;
  }

  close(): void {
    this.closed = true;
    void this.store?.then((store) => store.close()).catch(() => undefined);
    this.client?.close();
  }

  /** Whichever of the two settles first ends the other. */
  private async withWatchdog<T>(
    watchdog: typeof failIfStuck,
    send: (abortSignal: AbortSignal) => Promise<T>,
  ): Promise<T> {
    const controller = new AbortController();
    try {
      return await Promise.race([send(controller.signal), watchdog(this.folder, controller.signal)]);
    } finally {
      controller.abort();
    }
  }

  private async sendControl(control: Control, abortSignal: AbortSignal): Promise<string> {
    const before = this.client?.closed === false ? this.finalSnapshot : await this.reconnect();
    // An abandoned control must not take effect when the engine wakes.
    abortSignal.throwIfAborted();
    const response =
      before !== null && hasEnded(before.state) ? null : await this.client?.ask({ ask: 'control', control });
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

  private async sendJob(job: JobRequest, abortSignal: AbortSignal): Promise<number | null> {
    const { session, state, engine_pid } = await this.reconnect();
    abortSignal.throwIfAborted();
    if (hasEnded(state) || engine_pid === null) return null;
    if (this.client?.closed !== false)
      throw new BenchtopError(`The engine of ${session} runs, but its socket cannot be reached from here.`);
    const response = await this.client?.ask({ ask: 'add', job });
    if (response && 'error' in response) throw new BenchtopError(response.error, response.exit_code);
    return response && 'added' in response ? response.added : null;
  }

  /** Takes a snapshot, after giving the engine time to recreate a removed socket. */
  private async reconnect(): Promise<Snapshot> {
    for (const deadlineMs = nowMs() + SOCKET_RETURN_MS; ; ) {
      const snapshot = await this.snapshot();
      const noEngine = snapshot.engine_pid === null || snapshot.state === 'elsewhere';
      if (noEngine || this.closed || this.client?.closed === false || nowMs() > deadlineMs) return snapshot;
      await sleep(POLL_MS);
    }
  }

  /** This wait is bounded: a silent engine is killed meanwhile, and every shutdown step has a deadline. */
  private async cancelWithoutSocket(): Promise<string> {
    const manifest = readManifest(this.folder);
    if (!cancelBySignal(manifest) && isOutOfReach(manifest))
      throw foreignEngineError(manifest, 'cannot be reached through its socket');
    let finalSnapshot = await this.snapshot();
    for (; !hasEnded(finalSnapshot.state) && !this.closed; finalSnapshot = await this.snapshot()) await sleep(POLL_MS);
    return finalSnapshot.state === 'cancelled'
      ? 'The session is cancelled.'
      : `${finalSnapshot.session} has ended (${finalSnapshot.state}).`;
  }

  private async askEngine(query: Query): Promise<QueryResult> {
    const response = await this.client?.ask({ ask: 'inspect', query });
    if (response && 'answer' in response) return response.answer;
    if (hasEnded((await this.snapshot()).state)) return this.askStore(query);
    throw new BenchtopError(response && 'error' in response ? response.error : 'The engine cannot be reached.');
  }

  private async askStore(query: Query): Promise<QueryResult> {
    this.store ??= import('../store/queries.js').then(
      ({ EndedSessionQueries }) => new EndedSessionQueries(this.folder),
    );
    return (await this.store).answer(query);
  }

  private async fetchSnapshot(waitMs?: number): Promise<Snapshot> {
    let answer: Response | null | undefined = await this.client?.ask({ ask: 'snapshot', wait_ms: waitMs });
    for (let tries = 0; !(answer && 'snapshot' in answer); tries++) {
      const manifest = tryReadManifest(this.folder);
      if (manifest === null) return (await import('./crash-recovery.js')).recoverSnapshot(this.folder);
      if (hasEnded(manifest.snapshot.state) || this.closed) return manifest.snapshot;
      if (manifest.snapshot.host !== hostname())
        return this.elsewhere.snapshot(manifest, this.options.statusOnly ?? false);
      if (tries > 0) {
        // Crash recovery is loaded late, because it needs a native library and is rarely used.
        const { settleIfGone } = await import('./crash-recovery.js');
        const settled = await settleIfGone(this.folder);
        if (settled !== null || tries > 10) return settled ?? manifest.snapshot;
        await sleep(20);
      }
      if (this.closed || !isRuntimeDir(manifest.runtime_dir)) continue;
      if (this.client === null || this.client.closed)
        this.client = new ControlClient(join(manifest.runtime_dir, CONTROL_SOCKET));
      answer = await this.client.ask({ ask: 'snapshot' });
    }
    return answer.snapshot;
  }
}

/** Connects to a session for as long as `use` takes. */
export async function withSession<Result>(
  folder: string,
  use: (session: FolderSession) => Promise<Result>,
): Promise<Result> {
  const session = new FolderSession(folder);
  try {
    return await use(session);
  } finally {
    session.close();
  }
}
