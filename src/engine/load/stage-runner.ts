import type { CacheCounters } from '../metrics/cache-stats.js';
import { LiveStages, type OpenStage } from '../metrics/live-stages.js';
import type { Dataset } from '../protocol/dataset.js';
import type { EventSink } from '../protocol/events.js';
import type { Load, Step, StepResult } from '../protocol/load.js';
import type { LengthPlan, Plan } from '../protocol/plan.js';
import type { StagePoint } from '../protocol/snapshot.js';
import type { Stopwatch } from '../util/clock.js';
import { fitTo, type PacedLoad, replayTimes } from './arrivals.js';
import type { ConversationsSoFar } from './conversation.js';
import { ConversationQueue } from './conversation-queue.js';
import type { JobList } from './job-list.js';
import { exactly, type ResumeState, SampleQueue } from './sample-queue.js';
import type { SampleSource } from './sample-source.js';
import { Scheduler, type SchedulerParts } from './scheduler.js';
import { countSteps, LONG_STEP, loadAt, nextStep } from './steps.js';

const WARMUP_STAGE = -1;

export interface StageRunnerParts {
  plan: Plan;
  dataset: Dataset;
  events: EventSink;
  resumed: ResumeState | null;
  /** A session to which jobs can be added takes its samples from here. */
  jobs?: JobList;
  schedule?: Iterator<number>;
  cacheCounters?: CacheCounters;
  /** Judges a stage against the SLO once its tokens are counted. It never rejects, and gives `null` if the session ends first. */
  judge(stage: OpenStage): Promise<StagePoint | null>;
}

/**
 * Runs the warm-up and then the steps of a sweep or a search, each of which drains before the next starts. A plain
 * session has one step. A step has one stage, and another for each change of the load.
 */
export class StageRunner {
  /** The scheduler of the step under way, or of the last one. */
  measured: Scheduler;
  readonly stages: LiveStages;
  readonly results: StepResult[];
  /** The step under way. It is `null` in a plain session and after the last step. */
  step: Step | null;
  /** A step has ended, and the next waits for its verdict. */
  judging = false;
  private warmup: Scheduler | null = null;

  constructor(
    private readonly parts: StageRunnerParts,
    private readonly scheduling: SchedulerParts,
    clock: Stopwatch,
  ) {
    const { plan, resumed, dataset } = parts;
    this.stages = new LiveStages(clock, plan, resumed?.stages ?? [], parts.cacheCounters);
    this.results = [...(resumed?.results ?? [])];
    this.step = plan.steps && nextStep(plan.steps, this.results);
    const level = (this.step ?? this.results.at(-1))?.level;
    const load = level === undefined ? plan.load : loadAt(plan.load, level);
    const length = lengthOf(this.step, resumed?.length ?? plan.length);
    const queue: SampleSource =
      parts.jobs?.queue ?? this.newQueue(length, resumed, resumed?.firstSample, resumed?.conversations);
    const paced =
      this.step === null
        ? load
        : fitTo(load, length, plan.conversations?.mean_turns, queue.nextSample - queue.firstSample);
    const schedule =
      load.mode === 'replay' ? replayTimes(dataset, queue.nextRow ?? queue.nextSample, load.speed) : parts.schedule;
    this.measured = new Scheduler(scheduling, queue, { number: resumed?.stage ?? 0, load: paced, schedule });
    if (plan.warmup === 0) return;
    const steady: Load = { mode: 'concurrency', concurrency: load.concurrency ?? plan.workers.gpus.length };
    const stage = { number: WARMUP_STAGE, load: schedule === undefined ? load : steady };
    this.warmup = new Scheduler(scheduling, new SampleQueue(exactly(plan.warmup), 0, null, -plan.warmup), stage);
  }

  get scheduler(): Scheduler {
    return this.warmup ?? this.measured;
  }

  get warmingUp(): boolean {
    return this.warmup !== null;
  }

  get searching(): boolean {
    return this.parts.plan.steps !== null && 'high' in this.parts.plan.steps;
  }

  get stepCount(): number {
    const { steps } = this.parts.plan;
    return steps === null ? 1 : countSteps(steps, this.results);
  }

  /** The number of steps after the one under way. */
  get laterSteps(): number {
    return this.step === null ? 0 : this.stepCount - this.results.length - 1;
  }

  /** Nothing more is to be issued, unless a sample is retried. */
  get exhausted(): boolean {
    const last = this.step === null || (!this.searching && this.laterSteps === 0);
    return !this.warmingUp && last && this.measured.exhausted;
  }

  begin(): void {
    if (this.warmingUp) return;
    const { stage, queue } = this.measured;
    const { fitted: _, ...load }: PacedLoad = stage.load;
    this.parts.events.event({
      type: 'stage',
      stage: stage.number,
      load,
      step: this.results.length,
      first_sample: queue.firstSample,
    });
    this.stages.begin(stage.number, load);
  }

  /** Starts a new stage at once. The samples in flight stay in theirs. */
  changeLoad(load: Load): void {
    this.measured.changeStage({ number: this.measured.stage.number + 1, load });
    this.begin();
  }

  /** Goes on to the next step if this one is over. The session calls it whenever nothing is in flight. */
  moveOn(): void {
    const { scheduler, step } = this;
    if (!scheduler.exhausted || this.judging) return;
    if (this.warmingUp) {
      scheduler.pump(false);
      this.warmup = null;
      this.begin();
    } else if (step !== null) {
      scheduler.pump(false);
      void this.endStep(step);
    }
  }

  /** Returns how far along the session is, from 0 to 1, after `ended` samples. */
  progress(ended: number): number {
    if (this.parts.plan.steps !== null && this.step === null) return 1;
    return (this.results.length + this.stepProgress(ended)) / this.stepCount;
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
    return new ConversationQueue(samples, dataset, plan, conversations);
  }

  private stepProgress(ended: number): number {
    const { queue, clock } = this.measured;
    return queue.progress(clock.read(), Math.max(0, ended - queue.firstSample));
  }

  private async endStep(step: Step): Promise<void> {
    const { plan, events, judge } = this.parts;
    const { stage, queue } = this.measured;
    const toJudge = plan.slo && this.stages.open.get(stage.number);
    this.judging = Boolean(toJudge);
    const judged = toJudge ? await judge(toJudge) : null;
    if (toJudge && judged === null) return;
    this.judging = false;
    const result = { ...step, stage: stage.number, met: judged?.met ?? null, skipped: queue.closed };
    this.stages.closeUpTo(stage.number, judged);
    this.results.push(result);
    events.event({ type: 'step-ended', result });
    this.step = plan.steps && nextStep(plan.steps, this.results);
    if (this.step !== null) {
      const length = lengthOf(this.step, plan.length);
      const load = fitTo(loadAt(plan.load, this.step.level), length, plan.conversations?.mean_turns);
      const next = { number: stage.number + 1, load };
      this.measured = new Scheduler(
        this.scheduling,
        this.newQueue(length, null, queue.nextSample, { next: queue.nextRow }),
        next,
      );
      this.begin();
    }
    if (toJudge) this.scheduling.alarm.fire();
  }
}

function lengthOf(step: Step | null, length: LengthPlan): LengthPlan {
  if (!step?.long) return length;
  const longer = (ms: number | null): number | null => ms && ms * LONG_STEP;
  return {
    ...length,
    min_duration_ms: longer(length.min_duration_ms),
    max_duration_ms: longer(length.max_duration_ms),
  };
}
