import type { WorkerSpec } from '../hosts/host.js';
import { spawnOnHosts } from '../hosts/worker-tree.js';
import { CancellationManager } from '../processes/cancellation-manager.js';
import type { TreeEvent, TreeHandle } from '../processes/guardian.js';
import { KILL_GRACE_MS } from '../processes/signals.js';
import type { Endpoint, Probe } from '../protocol/endpoint.js';
import type { EventSink, TreeOwner } from '../protocol/events.js';
import type { GpuId } from '../protocol/gpu-id.js';
import type { MetricBatch } from '../protocol/metrics.js';
import type { Warning } from '../protocol/report.js';
import type { WorkerReadings, WorkerView } from '../protocol/snapshot.js';
import { nowMs, type Stopwatch } from '../util/clock.js';
import { shellWords } from '../util/text.js';
import { LastMetrics } from './last-metrics.js';
import { type LaunchContext, LaunchSpec } from './launch-spec.js';
import { type LauncherTrial, tryLauncher } from './launcher-trial.js';
import { type Fault, type RestartPolicy, WorkerInstance } from './worker-instance.js';
import { isDesiredUp, isRecovering, nextWorkerState, type WorkerEvent, type WorkerState } from './worker-state.js';

/** A worker that is stopped, as opposed to killed, gets this long after SIGTERM, unless `--grace` is given. */
export const STOP_GRACE_MS = 10_000;

const FIRST_BACKOFF_MS = 500;
const MAX_BACKOFF_MS = 30_000;

export interface WorkerContext extends LaunchContext {
  probe: Probe;
  /** Returns the total time for which the engine has been stalled. */
  stalledMs(atMs: number): number;
  events: EventSink;
  /** Called when a process tree has started. All its processes carry `treeTag`. */
  treeStarted(treeTag: number, owner: TreeOwner, ended: Promise<unknown>): void;
}

export interface WorkerListener {
  changed(): void;
  /** The worker is going down by itself, and its samples are lost. */
  crashing(worker: Worker, policy: RestartPolicy): void;
  /** Its processes have gone. */
  crashed(fault: Fault, fate: { staysDown: boolean; wasEverReady: boolean; lostHost: boolean }): void;
  warn(warning: Warning): void;
}

/** What a pause or a hold was applied to. One on the whole session outlasts a restart of the worker. */
export type Scope = 'worker' | 'session';

/** A supervised worker. It carries out the transitions of `worker-state.ts`, with its processes in a cancellation manager. */
export class Worker {
  readonly id: string;
  /** It is a server given by `--url`, which has no process here. */
  readonly remote: boolean;
  readonly launchSpec: LaunchSpec;
  readonly samples = { in_flight: 0, completed: 0, failed: 0 };
  readonly lastMetrics = new LastMetrics();
  instance: WorkerInstance | null = null;
  private current: WorkerState = { phase: 'new' };
  private suspension: { paused: Scope | null; held: Scope | null } = { paused: null, held: null };
  private readonly processes: CancellationManager<WorkerSpec>;
  /** `crashRestarts` are the restarts that count against `--restarts`. */
  private readonly counts = { starts: 0, timesReady: 0, deaths: 0, crashRestarts: 0, completedAtLastTick: 0 };
  private startedMs = 0;
  /** Why it last went down. */
  private note: string | null = null;

  constructor(
    readonly index: number,
    private readonly context: WorkerContext,
    private readonly listener: WorkerListener,
  ) {
    this.launchSpec = new LaunchSpec(context, index, (spec) => this.tryLauncher(spec));
    this.id = this.launchSpec.id;
    this.remote = context.plan.workers.command === null;
    this.processes = new CancellationManager(
      () => ({ spawn: (spec, onEvent) => spawnOnHosts(context.hosts, spec, onEvent) }),
      context.stalledMs,
    );
  }

  get state(): WorkerState {
    return this.current;
  }

  /** The worker's active time, which stands still during a pause and while the engine is stalled. */
  get clock(): Stopwatch {
    return this.processes.clock;
  }

  get desiredUp(): boolean {
    return isDesiredUp(this.current);
  }

  get recovering(): boolean {
    return isRecovering(this.current);
  }

  get isDown(): boolean {
    return this.current.phase === 'down' || this.current.phase === 'new';
  }

  get draining(): boolean {
    return 'draining' in this.current && this.current.draining;
  }

  get paused(): boolean {
    return this.suspension.paused !== null;
  }

  get suspended(): boolean {
    return this.paused || this.suspension.held !== null;
  }

  /** The worker is not paused, held or draining. */
  get enabled(): boolean {
    return !this.suspended && !this.draining;
  }

  get isServing(): boolean {
    return this.current.phase === 'ready' && !this.paused;
  }

  get accepting(): boolean {
    return this.current.phase === 'ready' && this.enabled;
  }

  /** Its node, if it has one, answers. */
  get isReachable(): boolean {
    const host = this.endpoint?.host;
    return host === undefined || !this.context.hosts.get(host).isSilent;
  }

  get hasProcess(): boolean {
    return this.processes.pid !== null;
  }

  get endpoint(): Endpoint | null {
    return this.instance?.endpoint ?? null;
  }

  /** A worker that is still ending starts again once its processes have gone. */
  start(delayMs = 0): void {
    if (!this.apply({ type: 'start' })) return;
    this.counts.starts++;
    this.startedMs = nowMs();
    this.instance = new WorkerInstance({
      id: this.id,
      delayMs,
      readyTimeoutMs: this.context.plan.workers.ready_timeout_ms,
      activeMs: () => this.clock.read(),
      place: () => this.launchSpec.place(),
      probe: this.context.probe,
      spawn: (spec, onEvent) => this.spawn(spec, null, onEvent, this.launchSpec.gpus),
      ready: () => {
        this.counts.timesReady++;
        this.apply({ type: 'ready' });
      },
      failed: (fault, policy) => void this.crash(fault, policy),
    });
  }

  /** Resets a worker that is down, for another configuration. Only its counts of samples stay. */
  forgetPast(): void {
    Object.assign(this.counts, { starts: 0, timesReady: 0, deaths: 0, crashRestarts: 0 });
    this.current = { phase: 'new' };
    this.note = null;
    void this.resume();
  }

  /** Lets its samples finish, after which the session ends it. */
  drain(): Promise<void> {
    this.apply({ type: 'drain' });
    return this.unpause();
  }

  /** Takes it down on purpose. A second call can only shorten the grace. */
  end(note: string | null, graceMs: number): void {
    const killed = this.processes.killAll(graceMs);
    if (!this.apply({ type: 'end' }) || this.isDown) return;
    this.instance?.abandon();
    this.note = note;
    void killed.then(() => this.exited(null, 0));
  }

  /** Returns the PIDs that could not be stopped. */
  pause(scope: Scope): Promise<number[]> {
    if (this.suspension.paused !== 'session') this.suspension.paused = scope;
    return this.processes.pause();
  }

  hold(scope: Scope): void {
    if (this.suspension.held !== 'session') this.suspension.held = scope;
  }

  unpause(): Promise<void> {
    this.suspension.paused = null;
    return this.processes.resume();
  }

  /** Undoes a pause, a hold and a drain. With `only`, it leaves a pause or a hold of another scope in force. */
  async resume(only?: Scope): Promise<void> {
    this.apply({ type: 'stop-draining' });
    if (only === undefined || this.suspension.held === only) this.suspension.held = null;
    if (only === undefined || this.suspension.paused === only) await this.unpause();
  }

  /** Starts one of its process trees. `job` names the attempt that the tree runs, if it is a job. */
  spawn(spec: WorkerSpec, job: TreeOwner['job'], listen?: (event: TreeEvent) => void, gpus?: GpuId[]): TreeHandle {
    const { events, redact, treeStarted } = this.context;
    if (job === null) events.event({ type: 'spawned', worker: this.id, command: shellWords(spec.argv.map(redact)) });
    else this.lastMetrics.jobStarted(job);
    const onEvent = (each: TreeEvent): void => {
      listen?.(each);
      if (each.event === 'pid') treeStarted(each.treeTag, { worker: this.id, job, gpus }, tree.ended);
      if (each.event === 'metrics') this.recordMetrics(each.batch, job);
    };
    const tree = this.processes.spawn(spec, { onEvent });
    void tree.ended.then(({ survivors }) => {
      if (job !== null) this.lastMetrics.jobEnded(job);
      if (survivors.length === 0) return;
      const owner = spec.host === undefined ? this.id : `${this.id} on ${spec.host}`;
      const message = `No signal could end PID ${survivors.join(', ')} of ${owner}. Check it with ps, since it may still hold a GPU.`;
      this.listener.warn({ code: 'leftover_process', message });
    });
    return tree;
  }

  tick(): void {
    if (this.current.phase === 'starting') this.instance?.checkDeadline();
    if (this.samples.completed > this.counts.completedAtLastTick) this.instance?.worked();
    this.counts.completedAtLastTick = this.samples.completed;
  }

  view(sessionStopping: boolean): Omit<WorkerView, keyof WorkerReadings> {
    const { hosts } = this.launchSpec;
    return {
      id: this.id,
      state: this.status(sessionStopping),
      pid: this.processes.pid,
      ...(hosts.length > 0 && { host: hosts[0] }),
      ...(hosts.length > 1 && { hosts }),
      gpus: this.launchSpec.gpus,
      restarts: Math.max(this.counts.starts - 1, 0),
      metrics: this.lastMetrics.values,
      ...(this.lastMetrics.job && { metrics_job: this.lastMetrics.job.sample }),
      remote: this.remote,
      url: this.context.redact(this.endpoint?.url ?? '') || null,
      uptime_s: this.isDown ? null : (nowMs() - this.startedMs) / 1000,
      ...this.samples,
      deaths: this.counts.deaths,
      note: this.note,
      log: this.launchSpec.log,
    };
  }

  private status(sessionStopping: boolean): WorkerView['state'] {
    if (this.isDown) return 'down';
    if (this.current.phase === 'ending') return 'stopping';
    if (this.paused) return 'paused';
    if (this.draining || sessionStopping) return 'stopping';
    if (this.current.phase === 'starting') return 'starting';
    if (this.suspended) return 'held';
    return this.samples.in_flight > 0 ? 'busy' : 'idle';
  }

  /** Returns whether the phase has changed. */
  private apply(event: WorkerEvent): boolean {
    const before = this.current.phase;
    this.current = nextWorkerState(this.current, event);
    const { phase } = this.current;
    if (phase === before) return false;
    if (phase === 'starting' || phase === 'ready' || (phase === 'down' && event.type === 'exited')) {
      const died = event.type === 'exited' && event.fault !== null;
      this.context.events.event({
        type: 'worker',
        worker: this.id,
        change: phase,
        note: phase === 'down' ? this.note : null,
        died,
        ...(died && this.launchSpec.lostHost !== undefined && { host_lost: true }),
      });
      this.listener.changed();
    }
    return true;
  }

  private async crash(pendingFault: Promise<Fault>, policy: RestartPolicy): Promise<void> {
    const { counts } = this;
    const allowed = policy === 'if-allowed' && counts.crashRestarts < this.context.plan.workers.restarts;
    const delayMs = allowed ? Math.min(FIRST_BACKOFF_MS * 2 ** counts.crashRestarts++, MAX_BACKOFF_MS) : 0;
    this.apply({ type: 'crash', restart: allowed || policy === 'always' });
    this.listener.crashing(this, policy);
    const fault = await pendingFault;
    await this.processes.killAll(KILL_GRACE_MS);
    this.note = fault.note;
    counts.deaths++;
    const staysDown = this.current.phase === 'ending' && this.current.crashed && !this.current.restart;
    this.listener.crashed(fault, {
      staysDown,
      wasEverReady: counts.timesReady > 0,
      lostHost: this.launchSpec.lostHost !== undefined,
    });
    this.exited(fault, delayMs);
  }

  private exited(fault: Fault | null, restartDelayMs: number): void {
    const restart = this.desiredUp;
    this.instance = null;
    this.apply({ type: 'exited', fault });
    if (restart) this.start(restartDelayMs);
  }

  /** All the metrics that a job prints belong to its sample. */
  private recordMetrics(batch: MetricBatch, job: TreeOwner['job']): void {
    const { series } = batch;
    this.lastMetrics.add(job, series);
    const own = job && { job, samples: series.map(({ name, last }) => ({ sample: job.sample, name, value: last })) };
    this.context.events.metrics(this.id, { ...batch, ...own });
  }

  private async tryLauncher(spec: WorkerSpec): Promise<LauncherTrial> {
    const trial = this.current.phase === 'starting' ? await tryLauncher(spec, this.processes) : null;
    if (trial?.works === false) this.listener.warn({ code: 'launcher_skipped', message: trial.warning });
    return trial;
  }
}
