import { Router } from '../load/router.js';
import { StageRunner, type StageRunnerParts } from '../load/stage-runner.js';
import { WorkerHealth } from '../load/worker-health.js';
import { RollingStats } from '../metrics/rolling-stats.js';
import { KILL_GRACE_MS } from '../processes/signals.js';
import type { SampleError } from '../protocol/attempt.js';
import type { ClockState } from '../protocol/events.js';
import type { Outcome, Warning } from '../protocol/report.js';
import type { LiveState } from '../protocol/snapshot.js';
import { Stopwatch } from '../util/clock.js';
import { STOP_GRACE_MS, Worker, type WorkerContext } from '../workers/worker.js';
import type { Fault, RestartPolicy } from '../workers/worker-instance.js';
import { cancellation, failure, InFlightSamples, type SampleResult } from './in-flight-samples.js';
import { SampleInspector } from './sample-inspector.js';
import { SessionWarnings, TICK_MS } from './session-warnings.js';
import { StallDetector } from './stall-detector.js';

export type SessionParts = StageRunnerParts &
  Omit<WorkerContext, 'probe' | 'stalledMs'> & {
    /** Gets the dataset ready, once the workers are and the model is known. It never rejects. */
    prepare(): Promise<void>;
  };

export interface Conclusion {
  outcome: Outcome;
  failure: string | null;
}

/** Runs samples over workers from start to end. After every change, `advance` works out what should happen next. */
export class Session {
  /** Resolves once no sample is in flight and every worker is down. */
  readonly ended: Promise<Conclusion>;
  readonly workers: Worker[];
  readonly inFlight: InFlightSamples;
  readonly runner: StageRunner;
  readonly inspector: SampleInspector = new SampleInspector(this);
  readonly live = new RollingStats(
    () => (this.runner.warming ? 0 : this.inFlight.chunks()),
    (second) => this.warnings.pulse({ ...second, in_flight: this.inFlight.size }),
  );
  /** Measured time: what `duration_s` will count. */
  readonly clock: Stopwatch;
  readonly counts = { completed: 0, failed: 0, cancelled: 0 };
  readonly warnings: SessionWarnings;
  lastError: SampleError | null = null;
  /** The user has asked it to end once what is in flight has finished. */
  stopping = false;
  conclusion: Conclusion | null = null;
  private preparing = false;
  /** The load has started. */
  loading = false;
  /** No worker was up, and not all that are wanted are ready yet. */
  private gathering = true;
  private issuingEnded = false;
  private clockState: ClockState = 'held';
  private readonly stalls = new StallDetector((fromMs, toMs) => this.stalled(fromMs, toMs));
  private readonly health: WorkerHealth;
  private readonly waiters = new Set<() => void>();

  constructor(readonly parts: SessionParts) {
    this.warnings = new SessionWarnings(parts);
    const events = {
      changed: () => queueMicrotask(() => this.advance()),
      breaking: (worker: Worker, remedy: RestartPolicy) => {
        const how = remedy === 'restart' ? 'was restarted because another sample timed out' : 'died while serving it';
        this.inFlight.abort(worker, failure('worker_died', `${worker.id} ${how}`));
      },
      broken: (worker: Worker, fault: Fault) => this.broken(worker, fault),
      warn: (warning: Warning) => this.warn(warning),
    };
    const context = { ...parts, probe: parts.target.probe, stalledMs: this.stalls.check };
    this.workers = parts.plan.workers.gpus.map((_, index) => new Worker(index, context, events));
    const { max_error_rate: maxErrorRate } = parts.plan.patience;
    this.health = new WorkerHealth({
      workers: this.workers,
      failuresExpected: maxErrorRate === 1,
      withinErrorBudget: () => this.counts.failed < maxErrorRate * (this.runner.measured.queue.planned ?? 0),
      warn: events.warn,
    });
    // Jobs go on during a stall and are timed by the guardian, so that time counts.
    const stalledMs = parts.target.capabilities.timedByEngine ? this.stalls.check : (): number => 0;
    this.clock = new Stopwatch(stalledMs);
    this.inFlight = new InFlightSamples(parts, this.stalls.check, (landing) => this.landed(landing));
    const scheduling = {
      seed: parts.plan.seed,
      flights: this.inFlight,
      router: new Router(this.workers, parts.target.capabilities, this.health),
      health: this.health,
      stalledMs,
      wake: () => this.advance(),
    };
    this.runner = new StageRunner(parts, scheduling, this.clock);
    Object.assign(this.counts, parts.past?.counts);
    for (const { id, samples } of this.workers) Object.assign(samples, parts.past?.workers.get(id));
    this.ended = this.run();
  }

  start(): void {
    if (this.conclusion === null) for (const worker of this.workers) worker.start();
  }

  get state(): LiveState {
    if (this.conclusion !== null) return this.loading ? 'draining' : 'starting';
    const present = this.workers.filter((worker) => worker.wanted);
    if (present.length > 0 && present.every((worker) => worker.paused !== null)) return 'paused';
    if (this.runner.judging) return 'draining';
    // The last jobs may run for days, and are the work itself.
    if (this.draining && (this.stopping || !this.parts.target.capabilities.processPerSample)) return 'draining';
    if (!this.loading && this.workers.some((worker) => worker.free && worker.phase === 'ending')) return 'starting';
    if (!present.some((worker) => worker.free)) return 'held';
    if (!this.loading || this.gathering) return 'starting';
    return this.mayIssue() ? 'running' : 'held';
  }

  /** Nothing more is to be issued, unless a sample is retried or a stop undone. */
  private get draining(): boolean {
    return this.stopping || (this.loading && this.runner.spent);
  }

  /** Ends the session now. The first conclusion stands; a later call can only hurry the workers. */
  conclude(outcome: Outcome, reason: string | null = null): void {
    this.conclusion ??= { outcome, failure: reason === null ? null : this.parts.redact(reason) };
    this.inFlight.abort(null, cancellation(`session_${outcome}`, `the session ended as ${outcome}`));
    const orderly = outcome === 'completed' || outcome === 'stopped';
    for (const worker of this.workers) worker.end(null, orderly ? STOP_GRACE_MS : KILL_GRACE_MS);
    this.advance();
  }

  warn(warning: Warning): void {
    this.warnings.warn(warning);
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

  advance(): void {
    for (const worker of this.workers) {
      if (worker.stopping && worker.samples.in_flight === 0) worker.end('stopped by the user', STOP_GRACE_MS);
    }
    if (this.conclusion === null) this.gather();
    if (this.inFlight.size === 0 && this.loading && this.conclusion === null) this.runner.moveOn();
    this.runner.scheduler.pump(this.mayIssue());
    if (!this.issuingEnded && this.loading && (this.runner.spent || this.conclusion !== null)) {
      this.issuingEnded = true;
      this.parts.journal.event({ type: 'issuing-ended' });
    }
    this.keepTime();
    if (this.conclusion === null) this.concludeWhenOver();
    for (const check of this.waiters) check();
  }

  private async run(): Promise<Conclusion> {
    const ticker = setInterval(() => this.tick(), TICK_MS);
    await this.until(
      () => this.conclusion !== null && this.inFlight.size === 0 && this.workers.every(({ phase }) => phase === 'down'),
    );
    clearInterval(ticker);
    return this.conclusion ?? { outcome: 'failed', failure: null };
  }

  private tick(): void {
    this.stalls.check();
    this.warnings.meter.tick(this.clock.running);
    if (this.loading && !this.runner.warming) this.warnings.checkAside(this.workers);
    this.live.advance(this.clock.read());
    this.runner.board.settleBefore(this.inFlight.oldestStage ?? this.runner.measured.stage.number);
    for (const worker of this.workers) worker.checkDeadline();
    this.inFlight.checkDeadlines(this.stopping || this.runner.scheduler.spent);
    if (this.parts.journal.behind) {
      this.warn({
        code: 'slow_disk',
        message: 'Issuing was held because the disk fell behind. Use a local --report-dir.',
      });
    }
    this.advance();
  }

  /** Load waits for all the workers that start together, so that the first one does not take the whole of it. */
  private gather(): void {
    if (this.workers.every((worker) => worker.phase === 'ready' || (worker.phase === 'down' && !worker.wanted)))
      this.gathering = false;
    else if (!this.workers.some((worker) => worker.phase === 'ready' || worker.recovering)) this.gathering = true;
    if (this.preparing || this.gathering || !this.workers.some((worker) => worker.accepting)) return;
    this.preparing = true;
    void this.parts.prepare().then(() => {
      if (this.conclusion !== null) return;
      this.loading = true;
      this.runner.begin();
      this.advance();
    });
  }

  private mayIssue(): boolean {
    if (!this.loading || this.gathering || this.stopping || this.conclusion !== null) return false;
    if (this.runner.judging || this.parts.journal.behind) return false;
    // An outage is part of the result, so time runs on through it and arrivals pile up.
    return this.workers.some((worker) => worker.accepting || (worker.recovering && worker.free));
  }

  private keepTime(): void {
    if (this.runner.warming) return;
    const working =
      (this.mayIssue() && !this.draining) ||
      this.workers.some((worker) => worker.paused === null && worker.samples.in_flight > 0);
    const state = working ? 'counting' : this.state === 'paused' || this.inFlight.size > 0 ? 'paused' : 'held';
    if (state === this.clockState) return;
    this.clockState = state;
    this.clock.set(working);
    this.parts.journal.event({ type: 'clock', state });
  }

  /** A stall counts as a pause that is noticed only once it is over. */
  private stalled(fromMs: number, toMs: number): void {
    const { journal, target } = this.parts;
    if (this.clockState !== 'counting') return;
    if (target.capabilities.timedByEngine) {
      journal.event({ type: 'clock', state: 'paused' }, fromMs);
      journal.event({ type: 'clock', state: 'counting' }, toMs);
      this.inFlight.disturb(null);
    }
    journal.event({ type: 'stalled', duration_ms: toMs - fromMs }, toMs);
  }

  private concludeWhenOver(): void {
    if (this.inFlight.size > 0 || this.runner.judging) return;
    const [first] = this.workers;
    if (this.stopping) this.conclude('stopped');
    else if (this.workers.some(({ phase }) => phase === 'ending')) return;
    else if (first?.fault && this.workers.every((worker) => !worker.wanted && worker.fault !== null)) {
      this.conclude('failed', `${this.workers.length > 1 ? 'Every worker is down. ' : ''}${first.fault.message}`);
    } else if (this.draining) this.conclude('completed');
  }

  private broken(worker: Worker, fault: Fault): void {
    if (this.conclusion !== null) return;
    if (!worker.hasBeenReady && !worker.wanted && worker.fault !== null) this.conclude('failed', fault.message);
    else this.warn({ code: 'worker_died', message: fault.message });
  }

  private landed(landing: SampleResult): void {
    const { ticket, status, reply, worker, endpoint } = landing;
    const { queue, clock, stage } = this.runner.scheduler;
    const error = status === 'failed' ? reply.error : null;
    const retried =
      error !== null &&
      !this.stopping &&
      this.conclusion === null &&
      queue.retry(ticket, worker.id, error, clock.read());
    this.health.learn(landing, stage.load.mode !== 'concurrency' || this.parts.plan.steps !== null);
    if (!this.runner.warming) {
      if (!retried) this.counts[status]++;
      if (!retried) this.runner.board.add(landing);
      this.live.add(landing);
    } else if (status === 'failed') {
      this.warn({ code: 'warmup_failed', message: `Warm-up samples failed as ${reply.error?.kind}.` });
    }
    if (error !== null) {
      this.lastError = { kind: error.kind, message: error.message };
      const timedOut = error.kind === 'timeout' || error.kind === 'drain_timeout';
      if (timedOut && this.parts.target.capabilities.uninterruptible && endpoint === worker.endpoint) {
        const message = `Worker ${worker.id} was restarted, since it cannot be told to drop a sample that has timed out.`;
        worker.instance?.fail({ note: 'a sample timed out', message }, 'restart');
      }
      const advice = this.counts.completed === 0 ? this.parts.target.diagnose?.(error, endpoint) : null;
      if (advice && this.conclusion === null) this.conclude('failed', advice);
    }
    this.advance();
  }
}
