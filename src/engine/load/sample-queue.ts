import type { ListedJob } from '../protocol/jobs.js';
import type { StepResult } from '../protocol/load.js';
import type { LengthPlan } from '../protocol/plan.js';
import type { StagePoint } from '../protocol/snapshot.js';
import { nowMs } from '../util/clock.js';
import type { IdRanges } from '../util/id-ranges.js';
import type { ConversationsSoFar } from './conversation.js';
import type { Work } from './eta/step-time.js';
import type { GridHistory } from './grid-history.js';
import type { QueuedSample, SampleSource } from './sample-source.js';

/** What the earlier runs of a continued session have left. */
export interface ResumeState {
  /** The first id that was never issued. */
  nextSample: number;
  /** The samples to run again, each with the number of its next attempt. */
  again: { sample: number; attempt: number }[];
  /** The samples that are not run again, in all and for each worker. */
  counts: { completed: number; failed: number; cancelled: number };
  workers: Map<string, { completed: number; failed: number }>;
  jobs: {
    /** How many jobs `events.db` lists. */
    listed: number;
    /** The jobs that were added or moved. */
    changed: Omit<ListedJob, 'input'>[];
    /** The jobs that have not succeeded and are not run again. */
    unsuccessful: number[];
    /** The same for the previous run. */
    leftOutBefore: IdRanges;
  };
  /** The metrics that earlier jobs have printed. They are read only if the session has `--metric`. */
  metricNames?: string[];
  conversations?: ConversationsSoFar;
  /** `pending` lists the configurations that this run takes up. */
  grid?: { history: GridHistory; pending: number[] };
  stage: number;
  elapsedMs: number;
  results: StepResult[];
  stages: StagePoint[];
  /** What is left of the length flags for the step under way, which count from `firstSample`. */
  length: LengthPlan;
  firstSample: number;
}

/** Hands out samples until the length flags are met: first those to be run again, then new ones. */
export class SampleQueue implements SampleSource {
  nextSample: number;
  closed = false;
  /** The samples to run again. The next one is at the end of the list. */
  private readonly again: QueuedSample[];

  constructor(
    private readonly length: LengthPlan,
    private readonly retries = 0,
    resumed: Pick<ResumeState, 'nextSample' | 'again'> | null = null,
    readonly firstSample = 0,
  ) {
    this.nextSample = resumed?.nextSample ?? firstSample;
    this.again = (resumed?.again ?? []).map((each) => ({ ...each, retries })).reverse();
  }

  private get issued(): number {
    return this.nextSample - this.firstSample;
  }

  get planned(): number | null {
    const { samples, min_samples, min_duration_ms } = this.length;
    if (this.closed) return this.issued;
    return samples ?? (min_duration_ms === null ? min_samples : null);
  }

  get retrying(): number {
    return this.again.length;
  }

  get queued(): number {
    return Math.max(0, (this.planned ?? 0) - this.issued) + this.again.length;
  }

  isExhausted(elapsedMs: number): boolean {
    return this.isOverdue(elapsedMs) || (this.again.length === 0 && !this.hasNew(elapsedMs));
  }

  /** Whether the length flags ask for a sample that has never been issued. */
  hasNew(elapsedMs: number): boolean {
    const { samples, min_samples, min_duration_ms } = this.length;
    if (samples !== null) return this.issued < samples;
    return elapsedMs < (min_duration_ms ?? 0) || this.issued < (min_samples ?? 0);
  }

  nextRetry(): QueuedSample | null {
    return this.again.findLast(mayBeSent) ?? null;
  }

  upcoming(): QueuedSample[] {
    return [{ sample: this.nextSample, attempt: 1, retries: this.retries }];
  }

  take(queued: QueuedSample): void {
    if (queued.sample === this.nextSample) this.nextSample++;
    else this.again.splice(this.again.lastIndexOf(queued), 1);
  }

  addRetry(retry: QueuedSample, elapsedMs: number): boolean {
    if (this.isOverdue(elapsedMs)) return false;
    // It goes behind the other retries, so that an outage costs each sample one attempt before it costs any a second.
    this.again.unshift(retry);
    return true;
  }

  /** Puts an ended sample at the front. */
  rerun(sample: number, attempt: number, elapsedMs: number): boolean {
    if (this.isOverdue(elapsedMs)) return false;
    this.again.push({ sample, attempt: attempt + 1, retries: this.retries });
    return true;
  }

  peek(place: number): Pick<QueuedSample, 'sample' | 'attempt'> | null {
    const fresh = place - this.again.length;
    if (fresh < 0) return this.again.at(-1 - place) ?? null;
    return this.issued + fresh < (this.planned ?? Number.POSITIVE_INFINITY)
      ? { sample: this.nextSample + fresh, attempt: 1 }
      : null;
  }

  holds(sample: number): boolean {
    if (sample >= this.nextSample) return this.peek(this.again.length + sample - this.nextSample) !== null;
    return this.again.some((each) => each.sample === sample);
  }

  progress(elapsedMs: number, ended: number): number {
    const { samples, min_samples, min_duration_ms, max_duration_ms } = this.length;
    const share = (done: number, goal: number | null): number => (goal ? done / goal : 1);
    const byGoal =
      samples !== null ? ended / samples : Math.min(share(elapsedMs, min_duration_ms), share(ended, min_samples));
    return Math.min(1, Math.max(byGoal, max_duration_ms === null ? 0 : elapsedMs / max_duration_ms));
  }

  workLeft(elapsedMs: number): Work {
    const { samples, min_samples, min_duration_ms } = this.length;
    return {
      samples: Math.max(0, (samples ?? min_samples ?? 0) - this.issued) + this.again.length,
      minMs: samples === null ? Math.max(0, (min_duration_ms ?? 0) - elapsedMs) : 0,
      maxMs: this.timeLeftMs(elapsedMs),
    };
  }

  private timeLeftMs(elapsedMs: number): number {
    return this.closed ? 0 : Math.max(0, (this.length.max_duration_ms ?? Number.POSITIVE_INFINITY) - elapsedMs);
  }

  private isOverdue(elapsedMs: number): boolean {
    return this.timeLeftMs(elapsedMs) === 0;
  }
}

function mayBeSent({ notBeforeMs }: QueuedSample): boolean {
  return notBeforeMs === undefined || notBeforeMs <= nowMs();
}

export function exactly(samples: number): LengthPlan {
  return { samples, min_samples: null, min_duration_ms: null, max_duration_ms: null };
}
