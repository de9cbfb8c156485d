import type { Guardian, TreeEvent, TreeHandle } from '../processes/guardian.js';
import type { SpawnSpec } from '../processes/messages.js';
import { KILL_GRACE_MS } from '../processes/signals.js';
import type { EventSink, TreeOwner } from '../protocol/events.js';
import type { Warning } from '../protocol/report.js';
import type { WorkerReadings, WorkerState, WorkerView } from '../protocol/snapshot.js';
import { nowMs, Stopwatch } from '../util/clock.js';
import { shellWords } from '../util/text.js';
import type { Endpoint, Probe } from './endpoint.js';
import { type LaunchContext, LaunchSpec } from './launch-spec.js';
import { type Trial, tryLauncher } from './launcher.js';
import { WorkerMetrics } from './metrics.js';
import { Trees } from './trees.js';
import { type Fault, type RestartPolicy, WorkerInstance } from './worker-instance.js';

/** How long a worker that is ended in good order gets after SIGTERM, unless `--grace` is given. */
export const STOP_GRACE_MS = 10_000;

const FIRST_BACKOFF_MS = 500;
const MAX_BACKOFF_MS = 30_000;

export interface WorkerContext extends LaunchContext {
  /** `null` when no worker has a process. */
  guardian: Guardian | null;
  probe: Probe;
  /** The total time for which the engine has been stalled. */
  stalledMs(atMs: number): number;
  journal: EventSink;
  /** A process tree has started. All its processes bear `mark`. */
  marked(mark: number, owner: TreeOwner, ended: Promise<unknown>): void;
}

export interface WorkerEvents {
  changed(): void;
  /** It is going down by itself, and its samples with it. */
  breaking(worker: Worker, remedy: RestartPolicy): void;
  broken(worker: Worker, fault: Fault): void;
  warn(warning: Warning): void;
}

/** Who gave an order: one to the whole session outlasts a restart of the worker. */
export type Scope = 'worker' | 'session';

/** A supervised worker. Orders set what is wanted of it, and it moves there as soon as it can. */
export class Worker {
  readonly id: string;
  readonly remote: boolean;
  /** Its active time, which stands still during a pause, and while the engine is stalled. */
  readonly clock: Stopwatch;
  readonly launchSpec: LaunchSpec;
  readonly samples = { in_flight: 0, completed: 0, failed: 0 };
  phase: 'starting' | 'ready' | 'ending' | 'down' = 'down';
  /** It is up, or on its way up. */
  wanted = true;
  paused: Scope | null = null;
  held: Scope | null = null;
  /** It goes down once its samples have ended. */
  stopping = false;
  /** Why it is not serving, if it went down by itself and has not been ready since. */
  fault: Fault | null = null;
  hasBeenReady = false;
  instance: WorkerInstance | null = null;
  private readonly trees: Trees;
  private readonly metrics: WorkerMetrics;
  /** The restarts that count against `--restarts`. */
  private crashes = 0;
  /** The user took it down while it was breaking down by itself. */
  private dismissed = false;
  private starts = 0;
  private deaths = 0;
  private completedAtLastCheck = 0;
  private startedMs = 0;
  private note: string | null = null;

  constructor(
    readonly index: number,
    private readonly context: WorkerContext,
    private readonly events: WorkerEvents,
  ) {
    this.launchSpec = new LaunchSpec(context, index, (spec) => this.tryLauncher(spec));
    this.id = this.launchSpec.id;
    this.metrics = new WorkerMetrics(this.id, context.journal);
    this.remote = context.plan.workers.command === null;
    this.trees = new Trees(context.guardian, (pids) =>
      events.warn({ code: 'leftover_process', message: `No signal could end PID ${pids.join(', ')} of ${this.id}.` }),
    );
    this.clock = new Stopwatch(context.stalledMs);
    this.clock.set(true);
  }

  get isDown(): boolean {
    return this.phase === 'down';
  }

  get isServing(): boolean {
    return this.phase === 'ready' && this.paused === null;
  }

  get accepting(): boolean {
    return this.phase === 'ready' && this.free;
  }

  /** No order keeps it from taking samples. */
  get free(): boolean {
    return this.paused === null && this.held === null && !this.stopping;
  }

  /** It went down by itself and is on its way back. */
  get recovering(): boolean {
    return this.wanted && !this.dismissed && (this.phase === 'ending' || this.fault !== null);
  }

  get hasProcess(): boolean {
    return this.trees.pid !== null;
  }

  get endpoint(): Endpoint | null {
    return this.instance?.endpoint ?? null;
  }

  start(delayMs = 0): void {
    this.wanted = true;
    if (this.phase !== 'down') return;
    this.starts++;
    this.startedMs = nowMs();
    this.instance = new WorkerInstance({
      id: this.id,
      delayMs,
      readyTimeoutMs: this.context.plan.workers.ready_timeout_ms,
      activeMs: () => this.clock.read(),
      place: () => this.launchSpec.place(),
      probe: this.context.probe,
      spawn: (spec, notice) => this.spawn(spec, null, notice),
      ready: () => {
        this.hasBeenReady = true;
        this.fault = null;
        this.enter('ready');
      },
      broke: (fault, remedy) => void this.breakDown(fault, remedy),
    });
    this.enter('starting');
  }

  /** Takes it down on purpose. Asking again can only shorten the grace. */
  end(note: string | null, graceMs: number): void {
    this.wanted = false;
    this.stopping = false;
    this.dismissed = true;
    this.fault = null;
    const ended = this.trees.end(graceMs);
    if (this.phase === 'ending' || this.phase === 'down') return;
    this.instance?.abandon();
    this.phase = 'ending';
    this.note = note;
    void ended.then(() => this.settle());
  }

  /** Starts one of its process trees. All the metrics of a job belong to its sample. */
  spawn(spec: SpawnSpec, job: TreeOwner['job'], notice?: (notice: TreeEvent) => void): TreeHandle {
    const { journal, redact } = this.context;
    if (job === null) journal.event({ type: 'spawned', worker: this.id, command: shellWords(spec.argv.map(redact)) });
    const tree = this.trees.spawn(spec, (each) => {
      notice?.(each);
      if (each.event === 'pid') this.context.marked(each.treeTag, { worker: this.id, job }, tree.ended);
      if (each.event === 'metrics') this.metrics.take(each.batch, job?.sample ?? null);
    });
    return tree;
  }

  /** Returns the PIDs that could not be stopped. */
  pause(scope: Scope): Promise<number[]> {
    this.paused = scope === 'session' ? scope : (this.paused ?? scope);
    this.clock.set(false);
    return this.trees.pause();
  }

  unpause(): Promise<void> {
    this.paused = null;
    this.clock.set(true);
    return this.trees.resume();
  }

  checkDeadline(): void {
    if (this.phase === 'starting') this.instance?.checkDeadline();
    if (this.samples.completed > this.completedAtLastCheck) this.instance?.worked();
    this.completedAtLastCheck = this.samples.completed;
  }

  view(sessionStopping: boolean): Omit<WorkerView, keyof WorkerReadings> {
    const down = this.phase === 'down';
    return {
      id: this.id,
      state: this.state(sessionStopping),
      pid: this.trees.pid,
      gpus: this.context.plan.workers.gpus[this.index] ?? [],
      restarts: Math.max(this.starts - 1, 0),
      metrics: Object.fromEntries(this.metrics.last),
      remote: this.remote,
      url: this.context.redact(this.endpoint?.url ?? '') || null,
      uptime_s: down ? null : (nowMs() - this.startedMs) / 1000,
      ...this.samples,
      deaths: this.deaths,
      note: this.note,
      log: this.launchSpec.log,
    };
  }

  private state(sessionStopping: boolean): WorkerState {
    if (this.phase === 'down') return 'down';
    if (this.phase === 'ending') return 'stopping';
    if (this.paused !== null) return 'paused';
    if (this.stopping || sessionStopping) return 'stopping';
    if (this.phase === 'starting') return 'starting';
    if (this.held !== null) return 'held';
    return this.samples.in_flight > 0 ? 'busy' : 'idle';
  }

  private async tryLauncher(spec: SpawnSpec): Promise<Trial> {
    if (this.phase !== 'starting') return null;
    const trial = await tryLauncher(
      spec,
      (each) => this.trees.spawn(each),
      () => this.clock.read(),
    );
    if (trial?.works === false) this.events.warn({ code: 'launcher_skipped', message: trial.warning });
    return trial;
  }

  private async breakDown(pending: Promise<Fault>, remedy: RestartPolicy): Promise<void> {
    const allowed = remedy === 'if-allowed' && this.crashes < this.context.plan.workers.restarts;
    const delayMs = allowed ? Math.min(FIRST_BACKOFF_MS * 2 ** this.crashes++, MAX_BACKOFF_MS) : 0;
    this.phase = 'ending';
    this.wanted = !this.stopping && (allowed || remedy === 'restart');
    this.dismissed = this.stopping;
    this.stopping = false;
    this.events.breaking(this, remedy);
    const fault = await pending;
    await this.trees.end(KILL_GRACE_MS);
    this.fault = this.dismissed ? null : fault;
    this.note = fault.note;
    this.deaths++;
    this.events.broken(this, fault);
    this.settle(delayMs, true);
  }

  private settle(delayMs = 0, died = false): void {
    this.instance = null;
    this.enter('down', died);
    if (this.wanted) this.start(delayMs);
  }

  private enter(phase: 'starting' | 'ready' | 'down', died = false): void {
    this.phase = phase;
    const note = phase === 'down' ? this.note : null;
    this.context.journal.event({ type: 'worker', worker: this.id, change: phase, note, died });
    this.events.changed();
  }
}
