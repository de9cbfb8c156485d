import type { GridHistory } from '../load/grid-history.js';
import type { StageRunner, StageRunnerParts } from '../load/stage-runner.js';
import type { SampleError } from '../protocol/attempt.js';
import type { ConfigEnding } from '../protocol/events.js';
import { type ConfigPlan, configOf, type GridPlan, type WorkersPlan } from '../protocol/plan.js';
import type { Outcome, Warning } from '../protocol/report.js';
import { nowMs } from '../util/clock.js';
import { BenchtopError } from '../util/errors.js';
import { pluralize } from '../util/format.js';
import { configName } from '../wording/config.js';
import { launchKey } from '../workers/config-command.js';
import { STOP_GRACE_MS, type Worker } from '../workers/worker.js';
import { cancellation } from './abort-reason.js';
import type { InFlightSamples } from './in-flight-samples.js';
import type { SessionState, SessionTransition } from './session-state.js';

/** The warnings with these codes concern the workers of one configuration. */
const WORKER_WARNINGS = ['worker_died', 'worker_failing', 'warmup_failed', 'rate_limited', 'models_differ'];

/** Says how a configuration takes the dataset. */
export interface ConfigRows {
  /** The id of the sample or conversation that gets the first row. */
  firstRow: number;
  /** Generated prompts get other words for each value of this, so that a cache which has seen them does not help. */
  variant: number;
}

/** What a grid needs from the engine. */
export interface GridHost {
  plan: GridPlan;
  /** It follows the events that the session records. */
  history: GridHistory;
  /** Resolves once the GPU memory of the workers that have ended is back. It never rejects. */
  gpuMemoryIsBack(): Promise<void>;
  /** Points the dataset, the model and the telemetry at a configuration. */
  enter(config: ConfigPlan, rows: ConfigRows, restarted: boolean): void;
}

interface GridSession {
  readonly parts: StageRunnerParts & { redact(text: string): string };
  readonly workers: Worker[];
  readonly inFlight: InFlightSamples;
  readonly runner: StageRunner;
  readonly counts: { completed: number; failed: number };
  readonly phase: SessionState['phase'];
  readonly loadStarted: boolean;
  readonly isPreparing: boolean;
  readonly lastError: SampleError | null;
  transition(transition: SessionTransition): void;
  configured(): void;
  conclude(outcome: Outcome, reason?: string | null): void;
  warn(warning: Warning): void;
  until(condition: () => boolean): Promise<void>;
  advance(): void;
}

/** Takes a session through the configurations of a grid, and restarts the workers where they differ. */
export class GridRunner {
  readonly plan: GridPlan;
  readonly history: GridHistory;
  /** The configuration under way, or the last one. */
  current: number;
  /** The configurations that this run has yet to start. */
  pending: number[];
  /** How long each configuration that this run has completed took, with its start. */
  readonly tookMs: number[] = [];
  private readonly allWorkers: readonly Worker[];
  private isUnderWay = false;
  private isReady = false;
  private startedMs = 0;
  /** The first worker's active time at the start, which leaves pauses out of the time to get ready. */
  private startedActiveMs = 0;
  private countsBefore = { completed: 0, failed: 0 };
  /** The workers that are up: how they were started, how long that took, and the models that they have been asked for. */
  private launch = { key: '', readyS: null as number | null, models: new Set<string | null>() };

  constructor(
    private readonly session: GridSession,
    private readonly host: GridHost,
  ) {
    const { plan, history } = host;
    this.plan = plan;
    this.history = history;
    [this.current = 0, ...this.pending] = session.parts.resumed?.grid?.pending ?? [...plan.configs.keys()];
    this.allWorkers = [...session.workers];
  }

  /** Counts the samples of the current configuration, in this run. */
  get counts(): { completed: number; failed: number } {
    const { completed, failed } = this.session.counts;
    return { completed: completed - this.countsBefore.completed, failed: failed - this.countsBefore.failed };
  }

  /** Whether a sample of the current configuration has completed, in any run. */
  get hasWorked(): boolean {
    return this.counts.completed > 0 || this.history.of(this.current).measured.some(({ error_rate }) => error_rate < 1);
  }

  start(): void {
    this.session.transition({ type: 'config-over' });
    void this.switchTo(this.current);
  }

  /** Returns how far along the grid is, given how far along its current configuration is. */
  progress(ofCurrent: number): number {
    return 1 - (this.pending.length + 1 - ofCurrent) / this.plan.configs.length;
  }

  /** Notes when the workers are ready, and ends the configuration once it has run its last step. */
  advance(): void {
    const { runner, workers, loadStarted, phase, lastError } = this.session;
    if (!this.isUnderWay || phase === 'ending') return;
    if (!this.isReady && workers.every(({ state }) => state.phase === 'ready')) this.noteReady();
    // A worker that is dying will fail the configuration with a better cause.
    if (!loadStarted || workers.some(({ state }) => state.phase === 'ending' && state.crashed)) return;
    const absent = runner.judging && workers.find((worker) => !worker.desiredUp || (worker.suspended && !this.isHeld));
    if (absent)
      this.fail(`${absent.id} had been stopped, held or paused, so the figures are not those of all its workers.`);
    else if (runner.spec !== null) return;
    else if (!this.hasWorked && this.counts.failed > 0)
      this.fail(`Every request failed, the last with ${lastError?.kind}: ${lastError?.message}`);
    else this.end(runner.results.every(({ skipped }) => skipped) ? 'skipped' : 'completed');
  }

  fail(cause: string): void {
    if (!this.isUnderWay) return;
    const { parts } = this.session;
    const failure = parts.redact(cause);
    // Workers that could not start would fail again with other lengths of requests.
    const alike = this.pending.filter((config) => !this.isReady && this.keyOf(config) === this.launch.key);
    this.pending = this.pending.filter((config) => !alike.includes(config));
    for (const config of alike) parts.events.event({ type: 'config-ended', config, outcome: 'failed', failure });
    const also =
      alike.length === 0 ? '' : `\nThat also fails ${pluralize(alike.length, 'configuration')} with the same workers.`;
    this.session.warn({ code: 'config_failed', message: `${this.name} failed.\n${cause}${also}` });
    this.end('failed', failure);
  }

  /** Adds the configuration to a warning about its workers. Other warnings hold for the whole session. */
  withConfigNamed(warning: Warning): Warning {
    if (!WORKER_WARNINGS.includes(warning.code)) return warning;
    return { ...warning, message: `${warning.message}\nThis was in configuration ${this.current}.` };
  }

  /** Returns a sentence for the user. */
  skip(): string {
    if (!this.isUnderWay) throw new BenchtopError('The grid is between two configurations, so there is none to skip.');
    const { name } = this;
    this.end('skipped');
    return `${name} is skipped.`;
  }

  private get hasFailed(): boolean {
    return this.history.of(this.current).outcome === 'failed';
  }

  private get name(): string {
    return configName({ config: this.current, ...configOf(this.session.parts.plan, this.current) });
  }

  private get workersPlan(): WorkersPlan {
    return this.session.parts.plan.workers;
  }

  private get isHeld(): boolean {
    return this.session.workers.every(({ suspended }) => suspended);
  }

  private get activeMs(): number {
    return this.allWorkers[0]?.clock.read() ?? 0;
  }

  private keyOf(config: number): string {
    return launchKey(this.workersPlan, configOf(this.session.parts.plan, config));
  }

  private noteReady(): void {
    const { launch, current } = this;
    this.isReady = true;
    if (this.workersPlan.command !== null) launch.readyS ??= Math.round(this.activeMs - this.startedActiveMs) / 1000;
    this.session.parts.events.event({ type: 'config-ready', config: current, ready_s: launch.readyS });
  }

  private end(outcome: ConfigEnding, failure: string | null = null): void {
    const { session } = this;
    this.isUnderWay = false;
    if (outcome === 'completed') this.tookMs.push(nowMs() - this.startedMs);
    this.session.parts.events.event({ type: 'config-ended', config: this.current, outcome, failure });
    session.transition({ type: 'config-over' });
    session.runner.abandon();
    session.inFlight.abort(null, cancellation(`config_${outcome}`, `its configuration ended as ${outcome}`));
    const [next] = this.pending;
    if (next === undefined) this.conclude();
    else void this.switchTo(next);
  }

  private async switchTo(next: number): Promise<void> {
    const { session } = this;
    const isQuiet = (): boolean => session.inFlight.size === 0 && !session.runner.judging && !session.isPreparing;
    await session.until(() => this.isEnding() || (session.phase !== 'stopping' && isQuiet()));
    const key = this.keyOf(next);
    const isHealthy = session.workers.every(({ state }) => state.phase === 'ready') && !this.hasFailed;
    const restarts = key !== this.launch.key || !isHealthy;
    if (restarts && !this.isEnding()) {
      for (const worker of session.workers) worker.end(null, STOP_GRACE_MS);
      await session.until(() => session.workers.every(({ isDown }) => isDown));
      await this.host.gpuMemoryIsBack();
      // A server given by --url is only probed again, and keeps its cache.
      this.launch = { key, readyS: null, models: this.workersPlan.command ? new Set() : this.launch.models };
    }
    if (this.isEnding()) return;
    this.pending = this.pending.filter((config) => config !== next);
    this.enter(next, restarts);
  }

  private enter(index: number, restarts: boolean): void {
    const { session, launch } = this;
    const { runner, parts } = session;
    const config = configOf(parts.plan, index);
    // A server given by --url keeps its cache through a `continue`.
    const isWarm = launch.models.has(config.model) || (this.workersPlan.command === null && parts.resumed !== null);
    launch.models.add(config.model);
    this.current = index;
    this.isUnderWay = true;
    this.isReady = false;
    this.startedMs = nowMs();
    this.startedActiveMs = this.activeMs;
    this.countsBefore = { ...session.counts };
    parts.events.event({ type: 'config-started', config: index, gpus: config.gpus, cache_is_warm: isWarm });
    runner.startConfig(index, this.history.of(index));
    if (restarts) this.replaceWorkers(config.gpus.length);
    this.host.enter(
      config,
      { firstRow: runner.firstRow, variant: isWarm ? runner.measured.queue.firstSample : 0 },
      restarts,
    );
    session.configured();
    if (restarts) for (const worker of session.workers) worker.start();
    session.advance();
  }

  /** A hold of the whole session goes on with the new workers. */
  private replaceWorkers(count: number): void {
    const { workers } = this.session;
    const { isHeld } = this;
    workers.splice(0, workers.length, ...this.allWorkers.slice(0, count));
    for (const worker of workers) {
      worker.forgetPast();
      if (isHeld) worker.hold('session');
    }
  }

  private conclude(): void {
    const { session, plan, history } = this;
    const ends = plan.configs.map((_, config) => history.of(config));
    const mayBeJobs = this.workersPlan.command !== null && ends.every(({ ready_s }) => ready_s === null);
    const hint = mayBeJobs ? '\nIf the command is a job and not a server, add --target command.' : '';
    if (ends.some(({ outcome }) => outcome !== 'failed')) session.conclude('completed');
    else session.conclude('failed', `Every configuration failed. The first one's cause:\n${ends[0]?.failure}${hint}`);
  }

  private isEnding(): boolean {
    return this.session.phase === 'ending';
  }
}
