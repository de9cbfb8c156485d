import { Durations } from '../load/eta/durations.js';
import { estimateEtaS } from '../load/eta/estimate.js';
import type { StepState } from '../load/eta/step.js';
import { ThroughputWindow } from '../load/eta/throughput-window.js';
import { workerCapacity } from '../load/router.js';
import { SampleQueue } from '../load/sample-queue.js';
import type { StageRunner } from '../load/stage-runner.js';
import { isClosedLoop } from '../protocol/load.js';
import { nowMs } from '../util/clock.js';
import type { Worker } from '../workers/worker.js';
import type { InFlightParts, InFlightSamples, SampleResult } from './in-flight-samples.js';
import type { SessionClock } from './session-clock.js';
import type { SessionState } from './session-state.js';

interface EtaSession {
  readonly parts: InFlightParts;
  readonly workers: readonly Worker[];
  readonly inFlight: InFlightSamples;
  readonly runner: StageRunner;
  readonly clock: SessionClock;
  readonly grid: { pending: number[]; tookMs: number[] } | null;
  readonly phase: SessionState['phase'];
}

/** Collects the evidence for a session's ETA. It starts again whenever the load or the number of workers changes. */
export class EtaMeter {
  private durations = new Durations();
  private throughput = new ThroughputWindow(0);
  private stage: number | null = null;
  private workerCount = 0;
  /** When the number of servers last changed. */
  private serversChangedAtMs = 0;

  constructor(private readonly session: EtaSession) {}

  tick(): void {
    const { runner, clock, workers, parts } = this.session;
    const stage = runner.scheduler.stage.number;
    const workerCount = workers.filter(({ accepting }) => accepting).length;
    if (stage !== this.stage || workerCount !== this.workerCount)
      this.throughput = new ThroughputWindow(clock.measured.read());
    // Fewer servers take longer over each request, while a job takes as long as before.
    const serversChanged = parts.target.capabilities.queuesSamples && workerCount !== this.workerCount;
    if (serversChanged) this.serversChangedAtMs = nowMs();
    if (stage !== this.stage || serversChanged) this.durations = new Durations();
    [this.stage, this.workerCount] = [stage, workerCount];
    this.throughput.mark(clock.measured.read(), this.backlog());
  }

  /** An attempt that is retried takes time, but leaves as many samples to do as before. */
  add({ sample, activeMs }: SampleResult, retried: boolean): void {
    if (sample.status === 'cancelled' || retried) return;
    if (sample.stage !== this.stage) this.tick();
    this.throughput.add(this.session.clock.measured.read());
    if (sample.stage === this.stage && (sample.sent_ms ?? sample.planned_ms) >= this.serversChangedAtMs)
      this.durations.add(activeMs, sample.status === 'failed');
  }

  /** A grid's later configurations are expected to take as long as those that have completed. */
  read(): number | null {
    const ownS = this.configEtaS();
    const { pending = [], tookMs = [] } = this.session.grid ?? {};
    if (ownS === null || pending.length === 0) return ownS;
    const totalMs = tookMs.reduce((sum, ms) => sum + ms, 0);
    return tookMs.length === 0 ? null : ownS + Math.round((pending.length * totalMs) / tookMs.length / 1000);
  }

  /** The steps of a search depend on their results, and the end of a pause depends on the user, so neither has an ETA. */
  private configEtaS(): number | null {
    const { runner, workers, parts, phase } = this.session;
    const frozen = workers.some(({ paused, samples }) => paused && samples.in_flight > 0);
    if (phase !== 'running' || runner.warmingUp || runner.searching || frozen) return null;
    this.tick();
    const step = this.workerCount > 0 || runner.exhausted ? this.stepState() : null;
    const { steps, length } = parts.plan;
    return (
      step &&
      estimateEtaS(step, {
        load: runner.measured.stage.load,
        levels: steps && 'levels' in steps ? steps.levels.slice(runner.results.length + 1) : [],
        work: new SampleQueue(length).workLeft(0),
        past: runner.stages.closed,
        timeoutMs: step.timeoutMs,
      })
    );
  }

  private stepState(): StepState | null {
    const { runner, inFlight, workers, parts, clock } = this.session;
    const { queue, stage, clock: issuing } = runner.measured;
    const { load } = stage;
    const { capabilities } = parts.target;
    const work = queue.workLeft(issuing.read());
    // A program's own schedule cannot be read ahead.
    if (load.mode === 'schedule' && !runner.measured.exhausted) return null;
    // The estimate knows nothing of think times, or of turns that follow an arrival.
    const isPaced = (parts.plan.conversations?.think_ms[1] ?? 0) > 0 || !isClosedLoop(load);
    if (queue.followUps && isPaced && work.samples > 0 && !runner.measured.exhausted) return null;
    if (runner.measured.exhausted) Object.assign(work, { samples: 0, minMs: 0 });
    const room = Math.max(1, this.workerCount) * workerCapacity(load, capabilities, workers.length);
    if (load.mode === 'gpu-pool' && inFlight.size === 0) return null;
    const slots =
      load.mode === 'gpu-pool' ? inFlight.size : Math.min(load.concurrency ?? Number.POSITIVE_INFINITY, room);
    const closed = isClosedLoop(load) || (load.mode === 'burst' && Number.isFinite(slots));
    return {
      work,
      agesMs: inFlight.agesMs(),
      durations: this.durations.summarize(),
      flow: this.throughput.window(clock.measured.read(), this.backlog()),
      slots: Number.isFinite(slots) ? slots : null,
      arrivals: closed ? null : this.arrivals(work.samples),
      queues: capabilities.queuesSamples,
      timeoutMs: parts.plan.patience.timeout_ms,
    };
  }

  private arrivals(samples: number): NonNullable<StepState['arrivals']> {
    const { queue, stage, nextDueInMs } = this.session.runner.measured;
    const { load } = stage;
    const dueMs = (sample: number): number => this.session.parts.dataset.dueMs?.(sample) ?? 0;
    const spanMs =
      load.mode === 'rate'
        ? (1000 * (samples - 1)) / load.rate
        : load.mode === 'replay'
          ? (dueMs(queue.nextSample + Math.max(1, samples - queue.retrying) - 1) - dueMs(queue.nextSample)) / load.speed
          : 0;
    const lastDueMs = samples === 0 ? 0 : Math.max(0, nextDueInMs + spanMs);
    return { lastDueMs, perMs: load.mode === 'rate' ? load.rate / 1000 : samples / Math.max(1, spanMs) };
  }

  /** The samples that are in flight, or due and waiting for a slot. */
  private backlog(): number {
    const { inFlight, runner } = this.session;
    const { queue, nextDueInMs, exhausted } = runner.measured;
    if (exhausted || nextDueInMs >= 0) return inFlight.size;
    return inFlight.size - nextDueInMs * this.arrivals(queue.workLeft(0).samples).perMs;
  }
}
