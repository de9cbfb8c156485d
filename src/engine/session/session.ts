import { Alarm } from '../load/alarm.js';
import { JobPlacement } from '../load/job-placement.js';
import { nextAttempt } from '../load/retries.js';
import { Router } from '../load/router.js';
import { StageRunner, type StageRunnerParts } from '../load/stage-runner.js';
import { hasSteps } from '../load/stage-spec.js';
import { WorkerHealth } from '../load/worker-health.js';
import { RollingStats } from '../metrics/rolling-stats.js';
import { KILL_GRACE_MS } from '../processes/signals.js';
import type { SampleError } from '../protocol/attempt.js';
import type { Row } from '../protocol/dataset.js';
import { type GpuNeed, wasRequeued } from '../protocol/jobs.js';
import { isClosedLoop } from '../protocol/load.js';
import { type ConfigPlan, configOf } from '../protocol/plan.js';
import type { Outcome, Warning } from '../protocol/report.js';
import { nowMs } from '../util/clock.js';
import type { GpuAllocator } from '../workers/gpu-allocator.js';
import { STOP_GRACE_MS, Worker, type WorkerContext } from '../workers/worker.js';
import { cancellation } from './abort-reason.js';
import { ClientMeter } from './client-meter.js';
import { EtaMeter } from './eta-meter.js';
import { sampleFailed, workerListener } from './faults.js';
import { type GridHost, GridRunner } from './grid-runner.js';
import { type InFlightParts, InFlightSamples, type SampleResult } from './in-flight-samples.js';
import { SessionClock } from './session-clock.js';
import {
  activePhase,
  type Conclusion,
  hasLoadStarted,
  nextSessionState,
  type SessionState,
  type SessionTransition,
} from './session-state.js';
import { Ticker } from './ticker.js';
import { withdrawUnrunnable } from './withdraw.js';

const MAX_WARNINGS = 50;

export interface SessionGpus {
  allocator: GpuAllocator;
  /** Resolves once every reservation that was asked for has been answered. */
  reserved(): Promise<void>;
  needOf(row: Row): GpuNeed;
}

interface SessionParts extends StageRunnerParts, InFlightParts, Omit<WorkerContext, 'probe' | 'stalledMs' | 'config'> {
  /** Gets the dataset ready, once the workers are ready and the model is known. It never rejects. */
  prepare(): Promise<void>;
  /** Returns any work that needs the workers after the last sample. It never rejects. */
  lastRequests?(): Promise<void> | null;
  /** A step ends only once the servers' counters cover it. After answering false, this calls `advance` when they do. */
  serversAreRead?(): boolean;
  /** This is missing if the workers have no GPUs that can be read. */
  gpus?: SessionGpus;
  gridHost?: GridHost;
  /** Called when the session's jobs have all been waiting for a while, and when one starts again. */
  onIdleChange?(idle: boolean): void;
}

/** Runs samples over workers from start to end. After every change, `advance` works out what should happen next. */
export class Session {
  /** Resolves once no sample is in flight and every worker is down. */
  readonly ended: Promise<Conclusion>;
  /** A grid changes this list with the configuration. */
  readonly workers: Worker[];
  readonly grid: GridRunner | null;
  readonly inFlight: InFlightSamples;
  readonly runner: StageRunner;
  readonly clock: SessionClock;
  readonly placement: JobPlacement | null;
  readonly rolling: RollingStats;
  readonly eta: EtaMeter = new EtaMeter(this);
  readonly counts = { completed: 0, failed: 0, cancelled: 0 };
  readonly warnings: Warning[] = [];
  /** The samples that the user has asked to run again, while their last attempt is being looked up. */
  readonly pendingRetries = new Set<number>();
  lastError: SampleError | null = null;
  isPreparing = false;
  private current: SessionState = { phase: 'starting' };
  private readonly health: WorkerHealth;
  private readonly meter = new ClientMeter();
  private readonly ticker: Ticker;
  private readonly waiters = new Set<() => void>();

  constructor(readonly parts: SessionParts) {
    const { plan, target, events, resumed } = parts;
    const { capabilities } = target;
    this.clock = new SessionClock(events, capabilities.timedByEngine ? () => this.inFlight.disturb(null) : null);
    const context = { ...parts, probe: target.probe, stalledMs: this.clock.stalledMs, config: () => this.config };
    this.workers = plan.workers.gpus.map((_, index) => new Worker(index, context, workerListener(this)));
    const { max_error_rate: maxErrorRate } = plan.patience;
    this.health = new WorkerHealth({
      workers: this.workers,
      failuresExpected: maxErrorRate === 1,
      withinErrorBudget: () =>
        (this.grid ?? this).counts.failed < maxErrorRate * (this.runner.measured.queue.planned ?? 0),
      warn: (warning) => this.warn(warning),
    });
    this.inFlight = new InFlightSamples(parts, this.clock.stalledMs, (result) => this.sampleEnded(result));
    const { gpus } = parts;
    this.placement =
      gpus && capabilities.processPerSample
        ? new JobPlacement(gpus.allocator, this.workers, gpus.needOf, parts.dataset)
        : null;
    const dispatcher = new Router(this.workers, capabilities, this.health, this.inFlight, this.placement, (warning) =>
      this.warn(warning),
    );
    const alarm = new Alarm(() => this.advance());
    const scheduling = { seed: plan.seed, dispatcher, alarm, stalledMs: this.clock.loadStalledMs };
    this.runner = new StageRunner(parts, scheduling, this.clock.measured);
    this.rolling = new RollingStats(
      () => (this.runner.warmingUp ? 0 : this.inFlight.chunks()),
      (second) => {
        const stats = { ...second, in_flight: this.inFlight.size, ...this.meter.read() };
        events.observe({ type: 'second', atMs: nowMs(), stats });
      },
    );
    Object.assign(this.counts, resumed?.counts);
    for (const { id, samples } of this.workers) Object.assign(samples, resumed?.workers.get(id));
    this.grid = parts.gridHost ? new GridRunner(this, parts.gridHost) : null;
    this.ticker = new Ticker(
      () => this.idle,
      () => this.tick(),
      (idle) => this.idleChanged(idle),
    );
    this.ended = this.run();
  }

  get phase(): SessionState['phase'] {
    return this.current.phase;
  }

  get loadStarted(): boolean {
    return hasLoadStarted(this.current);
  }

  get config(): ConfigPlan {
    return configOf(this.parts.plan, this.grid?.current);
  }

  get hasWorked(): boolean {
    return this.grid?.hasWorked ?? this.counts.completed > 0;
  }

  /** The session is stopping or ending, so it starts no more attempts. */
  get closing(): boolean {
    return this.phase === 'stopping' || this.phase === 'ending';
  }

  /** Nothing more is to be issued, unless a sample is retried or a stop is undone. */
  get draining(): boolean {
    return this.phase === 'stopping' || (this.loadStarted && this.runner.exhausted);
  }

  get mayIssue(): boolean {
    if (this.phase !== 'running' || this.runner.judging || this.parts.events.behind) return false;
    // An outage is part of the result, so time runs on through it and arrivals pile up.
    return this.workers.some((worker) => worker.accepting || (worker.recovering && worker.enabled));
  }

  /** Nothing runs, because the next job has no GPUs. */
  get waitsForGpus(): boolean {
    const next = this.placement && this.inFlight.size === 0 ? this.runner.scheduler.queue.peek(0) : null;
    return next !== null && this.placement?.describeWait(next) !== null;
  }

  get allPaused(): boolean {
    const present = this.workers.filter((worker) => worker.desiredUp);
    return present.length > 0 && present.every((worker) => worker.paused);
  }

  start(): void {
    if (this.phase === 'ending') return;
    if (this.grid) this.grid.start();
    else for (const worker of this.workers) worker.start();
  }

  transition(transition: SessionTransition): void {
    this.current = nextSessionState(this.current, transition);
  }

  /** Ends the session now. The first conclusion stands, and a later call can only shorten the workers' grace. */
  conclude(outcome: Outcome, reason: string | null = null): void {
    this.transition({ type: 'conclude', conclusion: { outcome, failure: reason && this.parts.redact(reason) } });
    this.inFlight.abort(null, cancellation(`session_${outcome}`, `the session ended as ${outcome}`));
    const orderly = outcome === 'completed' || outcome === 'stopped';
    for (const worker of this.workers) worker.end(null, orderly ? STOP_GRACE_MS : KILL_GRACE_MS);
    this.advance();
  }

  /** Starts a grid's next configuration, without the failures and the live figures of the last one. */
  configured(): void {
    this.health.forgetPast();
    this.rolling.forgetPast(this.clock.measured.read());
    this.transition({ type: 'configured' });
  }

  /** Fails the configuration under way, or outside a grid, the session. */
  giveUp(cause: string): void {
    if (this.grid) this.grid.fail(cause);
    else this.conclude('failed', cause);
  }

  /** Ends the reservations of workers that are down, or that have no job left to run. */
  releaseGpus(): void {
    const isDone = ({ samples }: Worker): boolean =>
      this.placement !== null && this.draining && samples.in_flight === 0;
    this.parts.gpus?.allocator.releaseUnused(
      this.workers,
      (worker) => worker.state.phase !== 'down' && !isDone(worker),
    );
  }

  warn(given: Warning): void {
    const warning = { ...given, message: this.parts.redact((this.grid?.withConfigNamed(given) ?? given).message) };
    if (this.warnings.some(({ message }) => message === warning.message)) return;
    if (this.warnings.push(warning) > MAX_WARNINGS) this.warnings.shift();
    this.parts.events.event({ type: 'warning', warning });
  }

  /** Resolves as soon as `condition` holds. */
  until(condition: () => boolean): Promise<void> {
    return new Promise((resolve) => {
      const check = (): void => {
        if (!condition()) return;
        this.waiters.delete(check);
        resolve();
      };
      this.waiters.add(check);
      check();
    });
  }

  /** Does whatever the current state calls for. It is safe to call at any time, and as often as needed. */
  advance(): void {
    for (const worker of this.workers)
      if (worker.draining && this.inFlight.using(worker).length === 0) worker.end('stopped by the user', STOP_GRACE_MS);
    this.followWorkers();
    if (this.phase === 'running') withdrawUnrunnable(this);
    // A ramp that stops here must have its step judged before the session can end.
    this.runner.followRamp();
    if (this.inFlight.size === 0 && this.loadStarted && this.phase !== 'ending' && !this.waitsForServers())
      this.runner.moveOn();
    this.grid?.advance();
    this.runner.scheduler.pump(this.mayIssue);
    if (this.loadStarted && (this.runner.exhausted || this.phase === 'ending')) this.clock.noteIssuingEnded();
    if (!this.runner.warmingUp) this.setClock();
    this.ticker.wakeIfBusy();
    if (this.phase !== 'ending') this.concludeIfOver();
    for (const check of this.waiters) check();
  }

  private async run(): Promise<Conclusion> {
    const isEmpty = (): boolean => this.inFlight.size === 0 && this.workers.every(({ isDown }) => isDown);
    await this.until(() => this.phase === 'ending' && isEmpty());
    this.ticker.stop();
    return (this.current as Extract<SessionState, { phase: 'ending' }>).conclusion;
  }

  private tick(): void {
    const { clock, runner, inFlight } = this;
    clock.stalledMs();
    this.meter.tick(clock.measured.running);
    if (this.loadStarted && !runner.warmingUp) clock.noteSuspended(this.workers);
    this.rolling.advance(clock.measured.read());
    this.eta.tick();
    runner.stages.closeUpTo((inFlight.oldestStage ?? runner.measured.stage.number) - 1);
    for (const worker of this.workers) worker.tick();
    this.releaseGpus();
    inFlight.checkDeadlines(this.phase === 'stopping' || runner.scheduler.exhausted);
    if (this.parts.events.behind)
      this.warn({
        code: 'slow_disk',
        message: 'The load was held back because the disk fell behind. Use a local --report-dir.',
      });
    this.advance();
  }

  /** No job runs or can start, so there is no deadline to check. */
  private get idle(): boolean {
    const { phase, placement, inFlight, clock } = this;
    return phase === 'running' && placement !== null && inFlight.size === 0 && !clock.measured.running;
  }

  private idleChanged(idle: boolean): void {
    this.clock.expectGaps(idle);
    this.parts.onIdleChange?.(idle);
  }

  private followWorkers(): void {
    const { workers, loadStarted, phase } = this;
    const isReady = ({ state }: Worker): boolean => state.phase === 'ready';
    if (workers.every((worker) => isReady(worker) || worker.state.phase === 'down')) {
      if (loadStarted || workers.some((worker) => worker.accepting)) this.transition({ type: 'workers-ready' });
    } else if (!workers.some((worker) => isReady(worker) || worker.recovering))
      this.transition({ type: 'workers-gone' });
    if (phase === 'starting' && this.phase === 'preparing') void this.prepare();
  }

  private async prepare(): Promise<void> {
    this.isPreparing = true;
    await this.parts.prepare();
    this.isPreparing = false;
    if (activePhase(this.current) === 'preparing') {
      this.transition({ type: 'prepared' });
      this.runner.begin();
      this.eta.tick();
    }
    this.advance();
  }

  private setClock(): void {
    const { waitsForGpus } = this;
    // The wait must not use up --max-duration.
    if (waitsForGpus) this.runner.scheduler.clock.set(false);
    const working =
      (this.mayIssue && !this.draining && !waitsForGpus) ||
      this.workers.some(({ paused, samples }) => !paused && samples.in_flight > 0);
    this.clock.set(working ? 'counting' : this.allPaused || this.inFlight.size > 0 ? 'paused' : 'held');
  }

  private concludeIfOver(): void {
    if (this.inFlight.size > 0 || this.runner.judging) return;
    const faults = this.workers.map(({ state }) => (state.phase === 'down' ? state.fault : null));
    if (this.phase === 'stopping') this.concludeAfterLastRequests('stopped');
    else if (this.grid || this.workers.some(({ state }) => state.phase === 'ending')) return;
    else if (!faults.includes(null))
      this.conclude('failed', `${faults.length > 1 ? 'Every worker is down. ' : ''}${faults[0]?.message}`);
    // A step's time can run out just after `moveOn`. The next advance then ends that step first.
    else if (this.draining && this.runner.spec === null && !this.waitsForServers())
      this.concludeAfterLastRequests('completed');
  }

  private concludeAfterLastRequests(outcome: Outcome): void {
    const work = this.parts.lastRequests?.();
    if (work) void work.then(() => this.advance());
    else this.conclude(outcome);
  }

  private waitsForServers(): boolean {
    return this.runner.scheduler.exhausted && this.parts.serversAreRead?.() === false;
  }

  /** Every attempt ends here, exactly once. */
  private sampleEnded(result: SampleResult): void {
    const { queued, sample, worker, endpoint, grant } = result;
    const { queue, clock, stage } = this.runner.scheduler;
    if (grant !== null) this.parts.gpus?.allocator.giveBack(grant);
    const error = sample.status === 'failed' ? sample.error : null;
    const retry = error === null || this.closing ? null : nextAttempt(queued, worker.id, error);
    const requeued = wasRequeued(sample.error?.kind) && this.phase !== 'ending';
    const retried = requeued
      ? queue.rerun(queued.sample, queued.attempt, clock.read())
      : retry !== null && queue.addRetry(retry, clock.read());
    if (!retried) queue.ended?.(sample, clock.read());
    this.health.learn(sample, worker, endpoint, !isClosedLoop(stage.load) || hasSteps(this.parts.plan));
    if (!this.runner.warmingUp) {
      if (!retried) this.counts[sample.status]++;
      if (!retried) this.runner.stages.add(sample);
      this.rolling.add(sample);
      this.eta.add(result, retried);
    }
    if (error !== null) {
      this.lastError = { kind: error.kind, message: error.message };
      sampleFailed(this, error, result);
    }
    this.advance();
  }
}
