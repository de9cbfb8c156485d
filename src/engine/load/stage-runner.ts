import { type EndedStage, LiveStages, type StageResult } from '../metrics/stage-stats.js';
import type { Load, Step, StepResult } from '../protocol/load.js';
import type { LengthPlan } from '../protocol/plan.js';
import type { Slo } from '../protocol/slo.js';
import type { InFlightParts } from '../session/in-flight-samples.js';
import type { Stopwatch } from '../util/clock.js';
import { fitTo, type PacedLoad, replayTimes } from './arrivals.js';
import { SampleQueue } from './sample-queue.js';
import { Scheduler, type SchedulerParts } from './scheduler.js';
import { countSteps, LONG_STEP, loadAt, nextStep } from './steps.js';

const WARMUP_STAGE = -1;

export type StageRunnerParts = InFlightParts & {
  schedule?: Iterator<number>;
  /** Judges a stage once its tokens are counted. It never rejects, and gives `null` if the session ends first. */
  judge(slo: Slo, stage: EndedStage): Promise<StageResult | null>;
};

/**
 * Leads a session through its warm-up and its steps, each of which drains before the next starts. A plain session has
 * one step. A step has one stage, and another for each change of the load.
 */
export class StageRunner {
  /** Of the step under way, or the last one. */
  measured: Scheduler;
  readonly board: LiveStages;
  readonly results: StepResult[];
  /** The one under way; `null` in a plain session, and after the last step. */
  step: Step | null;
  /** How much of the step under way earlier runs had done. */
  stepStart: number;
  /** A step has ended, and the next waits for its verdict. */
  judging = false;
  private warmup: Scheduler | null = null;

  constructor(
    private readonly parts: StageRunnerParts,
    private readonly scheduling: SchedulerParts,
    clock: Stopwatch,
  ) {
    const { plan, past, dataset } = parts;
    this.board = new LiveStages(clock, plan.slo, past?.stages ?? []);
    this.results = [...(past?.results ?? [])];
    this.step = plan.steps && nextStep(plan.steps, this.results);
    const level = (this.step ?? this.results.at(-1))?.level;
    const load = level === undefined ? plan.load : loadAt(plan.load, level);
    const length = lengthOf(this.step, past?.length ?? plan.length);
    const queue = new SampleQueue(length, plan.patience.retries, past, past?.firstSample);
    const paced = this.step === null ? load : fitTo(load, length, queue.issued);
    const schedule = load.mode === 'replay' ? replayTimes(dataset, queue.nextSample, load.speed) : parts.schedule;
    this.measured = new Scheduler(scheduling, queue, { number: past?.stage ?? 0, load: paced, schedule });
    this.stepStart = this.stepProgress(past === null ? 0 : past.counts.completed + past.counts.failed);
    if (plan.warmup === 0) return;
    const steady: Load = { mode: 'concurrency', concurrency: load.concurrency ?? plan.workers.gpus.length };
    const stage = { number: WARMUP_STAGE, load: schedule === undefined ? load : steady };
    this.warmup = new Scheduler(scheduling, new SampleQueue(exactly(plan.warmup), 0, null, -plan.warmup), stage);
  }

  get scheduler(): Scheduler {
    return this.warmup ?? this.measured;
  }

  get warming(): boolean {
    return this.warmup !== null;
  }

  get searching(): boolean {
    return this.parts.plan.steps !== null && 'high' in this.parts.plan.steps;
  }

  get stepCount(): number {
    const { steps } = this.parts.plan;
    return steps === null ? 1 : countSteps(steps, this.results);
  }

  /** The steps after the one under way. A long one counts for its length. */
  get laterSteps(): number {
    const { steps } = this.parts.plan;
    const later = this.step === null ? 0 : this.stepCount - this.results.length - 1;
    return later > 0 && steps !== null && 'high' in steps && steps.confirm ? later - 1 + LONG_STEP : later;
  }

  /** Nothing more is to be issued, unless a sample is retried. */
  get spent(): boolean {
    const last = this.step === null || (!this.searching && this.laterSteps === 0);
    return !this.warming && last && this.measured.spent;
  }

  begin(): void {
    if (this.warming) return;
    const { number: stage } = this.measured.stage;
    const { fitted: _, ...load }: PacedLoad = this.measured.stage.load;
    this.parts.journal.event({
      type: 'stage',
      stage,
      load,
      step: this.results.length,
      first_sample: this.measured.queue.firstSample,
    });
    this.board.begin(stage, load);
  }

  /** Starts a new stage at once. The samples in flight stay in theirs. */
  change(load: Load): void {
    this.measured.restage({ number: this.measured.stage.number + 1, load });
    this.begin();
  }

  /** Called whenever nothing is in flight. */
  moveOn(): void {
    const { scheduler, step } = this;
    if (!scheduler.spent || this.judging) return;
    if (this.warming) {
      scheduler.pump(false);
      this.warmup = null;
      this.begin();
    } else if (step !== null) {
      const { slo } = this.parts.plan;
      scheduler.pump(false);
      if (slo === null) this.endStep(step, null);
      else this.judgeStep(step, slo);
    }
  }

  /** How far along the session is, from 0 to 1, with `ended` samples over. */
  progress(ended: number): number {
    if (this.parts.plan.steps !== null && this.step === null) return 1;
    return (this.results.length + this.stepProgress(ended)) / this.stepCount;
  }

  stepProgress(ended: number): number {
    const { queue, clock } = this.measured;
    return queue.progress(clock.read(), Math.max(0, ended - queue.firstSample));
  }

  private judgeStep(step: Step, slo: Slo): void {
    const { number: stage, load } = this.measured.stage;
    this.judging = true;
    void this.parts.judge(slo, { stage, load, durationMs: this.board.durationMs(stage) }).then((result) => {
      if (result === null) return;
      this.judging = false;
      this.endStep(step, result);
      this.scheduling.wake();
    });
  }

  private endStep(step: Step, figures: StageResult | null): void {
    const { plan, journal } = this.parts;
    const { stage, queue } = this.measured;
    const result = { ...step, stage: stage.number, met: figures?.slo?.met ?? null, skipped: queue.closed };
    this.board.finish(stage.number, figures);
    this.results.push(result);
    journal.event({ type: 'step-ended', result });
    this.step = plan.steps && nextStep(plan.steps, this.results);
    if (this.step === null) return;
    this.stepStart = 0;
    const length = lengthOf(this.step, plan.length);
    const nextQueue = new SampleQueue(length, plan.patience.retries, null, queue.nextSample);
    this.measured = new Scheduler(this.scheduling, nextQueue, {
      number: stage.number + 1,
      load: fitTo(loadAt(plan.load, this.step.level), length),
    });
    this.begin();
  }
}

export function lengthOf(step: Step | null, length: LengthPlan): LengthPlan {
  if (!step?.long) return length;
  const longer = (ms: number | null): number | null => ms && ms * LONG_STEP;
  return {
    ...length,
    min_duration_ms: longer(length.min_duration_ms),
    max_duration_ms: longer(length.max_duration_ms),
  };
}

export function exactly(samples: number): LengthPlan {
  return { samples, min_samples: null, min_duration_ms: null, max_duration_ms: null };
}
