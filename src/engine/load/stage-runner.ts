import type { CacheCounters } from '../metrics/cache-stats.js';
import { LiveStages, type StageTime } from '../metrics/live-stages.js';
import type { Dataset } from '../protocol/dataset.js';
import type { EventSink } from '../protocol/events.js';
import { isRamp, isSearch, type Load, loadAt, type StepResult } from '../protocol/load.js';
import type { LengthPlan, Plan } from '../protocol/plan.js';
import type { ConfigResult } from '../protocol/report.js';
import type { StagePoint } from '../protocol/snapshot.js';
import type { Stopwatch } from '../util/clock.js';
import { fitTo, type PacedLoad, replayTimes } from './arrivals.js';
import type { ConversationsSoFar } from './conversation.js';
import { ConversationQueue } from './conversation-queue.js';
import type { JobList } from './job-list.js';
import { rampTimes } from './ramp.js';
import { type ResumeState, SampleQueue } from './sample-queue.js';
import type { SampleSource } from './sample-source.js';
import { Scheduler, type SchedulerParts } from './scheduler.js';
import { hasSteps, nextStage, type StageSpec } from './stage-spec.js';
import { sequenceOf } from './steps.js';
import { warmupBefore } from './warmup.js';

/** The final figures of a step's stages. Only a grid has results to rank. */
export interface Judgement {
  points: StagePoint[];
  results: ConfigResult[];
}

export interface StageRunnerParts {
  plan: Plan;
  dataset: Dataset;
  events: EventSink;
  resumed: ResumeState | null;
  /** A session to which jobs can be added takes its samples from here. */
  jobs?: JobList;
  schedule?: Iterator<number>;
  cacheCounters?: CacheCounters;
  /** Measures a step's stages once their tokens are counted. It never rejects, and gives `null` if the session ends first. */
  judge(stages: StageTime[]): Promise<Judgement | null>;
}

/**
 * Runs the warm-up and then the steps of one configuration, each of which drains before the next starts. A step has one
 * stage, and another for each change of the load. A plain session has no steps, since work may be added until it ends.
 */
export class StageRunner {
  /** The scheduler of the step under way, or of the last one. */
  measured: Scheduler;
  readonly stages: LiveStages;
  /** The configuration's steps that have ended. */
  results: StepResult[];
  /** The step under way. It is `null` in a plain session and after the last step. */
  spec: StageSpec | null;
  /** A step has ended, and the next waits for its verdict. */
  judging = false;
  /** A stop has cancelled samples of the step under way, so the step is left for `continue` and is not judged. */
  interrupted = false;
  /** The id of the sample or conversation that gets the dataset's first row. */
  firstRow = 0;
  private warmup: Scheduler | null;
  private nextStageNumber: number;
  private skipped = false;

  constructor(
    private readonly parts: StageRunnerParts,
    private readonly scheduling: SchedulerParts,
    clock: Stopwatch,
  ) {
    const { plan, resumed } = parts;
    this.stages = new LiveStages(clock, plan, resumed?.stages ?? [], parts.cacheCounters);
    this.nextStageNumber = resumed?.stage ?? 0;
    this.results = [...(resumed?.results ?? [])];
    this.spec = nextStage(plan, this.results);
    const length = this.spec?.step.long ? this.spec.length : (resumed?.length ?? plan.length);
    const queue = parts.jobs?.queue ?? this.newQueue(length, resumed, resumed?.firstSample, resumed?.conversations);
    this.measured = this.schedulerFor(queue, length);
    this.warmup = warmupBefore(this.measured.stage, plan, scheduling);
  }

  get scheduler(): Scheduler {
    return this.warmup ?? this.measured;
  }

  get warmingUp(): boolean {
    return this.warmup !== null;
  }

  get searching(): boolean {
    return isSearch(this.parts.plan.steps);
  }

  get stepCount(): number {
    return sequenceOf(this.parts.plan.steps).count(this.results);
  }

  /** The number of the configuration's steps after the one under way. */
  get laterSteps(): number {
    return this.spec === null ? 0 : this.stepCount - this.results.length - 1;
  }

  /** Nothing more is to be issued, unless a sample is retried. A grid decides for itself when it is over. */
  get exhausted(): boolean {
    const last = this.spec === null || (!this.searching && this.laterSteps === 0);
    return !this.parts.plan.grid && !this.warmingUp && last && this.measured.exhausted;
  }

  /** Prepares a configuration's warm-up and the step after its `results`, which have used `rowsUsed` of the dataset. */
  startConfig(config: number, { results, rowsUsed }: { results: StepResult[]; rowsUsed: number }): void {
    this.firstRow = this.nextRow - rowsUsed;
    this.results = [...results];
    this.skipped = false;
    this.prepareStep(config);
    this.warmup = this.spec && warmupBefore(this.measured.stage, this.parts.plan, this.scheduling);
  }

  begin(): void {
    if (this.warmingUp || (this.parts.plan.grid && this.spec === null)) return;
    const { stage, queue } = this.measured;
    const { fitted: _, ...load }: PacedLoad = stage.load;
    const config = this.spec?.config;
    const [step, first_sample] = [this.results.length, queue.firstSample];
    this.parts.events.event({ type: 'stage', stage: stage.number, load, step, first_sample, config });
    this.stages.begin({ stage: stage.number, load, config }, first_sample, this.rampStageMs);
    this.nextStageNumber = stage.number + 1;
  }

  /** Starts a new stage at once. The samples in flight stay in theirs. */
  changeLoad(load: Load): void {
    this.measured.changeStage({ number: this.nextStageNumber, load, schedule: this.measured.stage.schedule });
    this.begin();
  }

  /** Ends the step under way once its samples in flight have ended. One that has run its length counts as complete. */
  skip(): boolean {
    if (!this.measured.exhausted) this.skipped = this.measured.queue.closed = true;
    return this.skipped;
  }

  /** Gives up the rest of the configuration. */
  abandon(): void {
    this.scheduler.pump(false);
    this.scheduler.queue.closed = true;
    this.measured.queue.closed = true;
    this.spec = null;
  }

  /** Starts each of a ramp's stages when its time has come. The session calls it before it issues anything. */
  followRamp(): void {
    const { spec, measured, stages, rampStageMs } = this;
    const { steps } = this.parts.plan;
    if (!isRamp(steps) || !spec || !rampStageMs || stages.ofStep.length === 0 || measured.queue.closed) return;
    measured.queue.closed = Boolean(steps.stop_on_miss) && stages.stepHasMissed;
    const load = spec.loads[stages.ofStep.length];
    const isDue = measured.clock.read() >= stages.ofStep.length * rampStageMs;
    if (load !== undefined && isDue && !measured.exhausted) this.changeLoad(load);
  }

  /** Goes on to the next step if this one is over. The session calls it whenever nothing is in flight. */
  moveOn(): void {
    const { scheduler, spec } = this;
    if (!scheduler.exhausted || this.judging) return;
    if (this.warmingUp) {
      scheduler.pump(false);
      this.warmup = null;
      this.begin();
    } else if (spec !== null && !this.interrupted) {
      scheduler.pump(false);
      void this.endStep(spec);
    }
  }

  /** Returns how far along the configuration is, from 0 to 1, after `ended` samples of the session. */
  progress(ended: number): number {
    if (hasSteps(this.parts.plan) && this.spec === null) return 1;
    const { queue, clock } = this.measured;
    return (
      (this.results.length + queue.progress(clock.read(), Math.max(0, ended - queue.firstSample))) / this.stepCount
    );
  }

  private get nextRow(): number {
    const { queue } = this.measured;
    return queue.nextRow ?? queue.nextSample;
  }

  private get rampStageMs(): number | null {
    const { steps } = this.parts.plan;
    return isRamp(steps) && this.spec !== null ? steps.duration_ms / this.spec.loads.length : null;
  }

  private prepareStep(config: number | undefined): void {
    const { queue } = this.measured;
    this.spec = nextStage(this.parts.plan, this.results, config);
    if (this.spec === null) return;
    const { length } = this.spec;
    this.stages.forgetStep();
    this.measured = this.schedulerFor(this.newQueue(length, null, queue.nextSample, { next: queue.nextRow }), length);
  }

  private schedulerFor(queue: SampleSource, length: LengthPlan): Scheduler {
    const { plan } = this.parts;
    const { spec } = this;
    const lastLevel = plan.steps && this.results.at(-1)?.level;
    const load = spec?.loads[0] ?? (lastLevel ? loadAt(plan.load, lastLevel) : plan.load);
    const issued = queue.nextSample - queue.firstSample;
    return new Scheduler(this.scheduling, queue, {
      number: this.nextStageNumber,
      load: spec === null ? load : fitTo(load, length, plan.conversations?.mean_turns, issued),
      schedule: this.scheduleFor(load, queue),
      seedNumber: plan.grid && this.results.length,
    });
  }

  /** Returns the arrival times of a trace, of a ramp of rates, or of a program's own schedule. */
  private scheduleFor(load: Load, queue: SampleSource): Iterator<number> | undefined {
    const { plan, dataset, schedule } = this.parts;
    if (load.mode === 'replay')
      return replayTimes(dataset, queue.nextRow ?? queue.nextSample, load.speed, this.firstRow);
    return load.mode === 'rate' && isRamp(plan.steps) ? rampTimes(plan.steps, load, plan.seed) : schedule;
  }

  private newQueue(
    length: LengthPlan,
    resumed: ResumeState | null,
    firstSample: number | undefined,
    conversations: Partial<ConversationsSoFar> = {},
  ): SampleSource {
    const { plan, dataset } = this.parts;
    if (!plan.conversations) return new SampleQueue(length, plan.patience.retries, resumed, firstSample);
    // The turns that run again come with their conversations.
    const samples = new SampleQueue(length, 0, resumed && { ...resumed, again: [] }, firstSample);
    return new ConversationQueue(samples, dataset, plan, conversations, this.firstRow);
  }

  private async endStep({ step, config }: StageSpec): Promise<void> {
    const { plan, events, judge } = this.parts;
    const { stage } = this.measured;
    const needsVerdict = plan.slo !== null || plan.grid !== undefined;
    this.judging = needsVerdict;
    const judged = needsVerdict ? await judge(this.stages.ofStep) : undefined;
    if (judged === null) return;
    this.judging = false;
    if (this.spec === null) return this.scheduling.alarm.fire();
    const met = judged?.points.at(-1)?.met ?? null;
    const result = { ...step, stage: stage.number, met, skipped: this.skipped };
    this.skipped = false;
    this.stages.closeUpTo(stage.number, judged?.points);
    this.results.push(result);
    const inGrid = plan.grid && { config, measured: judged?.results, rows_used: this.nextRow - this.firstRow };
    events.event({ type: 'step-ended', result, ...inGrid });
    this.prepareStep(config);
    if (this.spec !== null) this.begin();
    if (needsVerdict) this.scheduling.alarm.fire();
  }
}
