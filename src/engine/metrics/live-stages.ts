import type { EndedSample } from '../protocol/attempt.js';
import type { Plan } from '../protocol/plan.js';
import type { Snapshot, StagePoint } from '../protocol/snapshot.js';
import type { Stopwatch } from '../util/clock.js';
import type { CacheCounters } from './cache-stats.js';
import { GroupStats } from './group-stats.js';
import { rampStageStart } from './ramp-spans.js';
import { StageStats } from './stage-stats.js';
import { sampleTimings } from './timings.js';

const POINTS_KEPT = 100;

type StageName = Pick<StagePoint, 'stage' | 'load' | 'config'>;

/** What is needed to measure a stage again from `events.db`. */
export interface StageTime extends StageName {
  /** None of its samples has a lower id. */
  fromSample: number;
  /** The measured time from the stage's start to the end of its latest sample. */
  durationMs: number;
  /** When that sample ended, in the session's measured time. */
  endMs: number;
}

interface OpenStage {
  time: StageTime;
  stats: StageStats;
  groups: GroupStats;
  startMs: number;
  /** A ramp's stage sends for this long, and follows the previous one without a break. */
  ramp: { stageMs: number; previous: StageTime | undefined } | null;
}

/** The stages of a running session. A stage stays open until the next has begun and its own samples have ended. */
export class LiveStages {
  /** The stages of the step under way. */
  ofStep: StageTime[] = [];
  /** One of them has closed, and has missed the SLO. */
  stepHasMissed = false;
  private readonly open = new Map<number, OpenStage>();
  private latest: OpenStage | null = null;

  constructor(
    private readonly clock: Stopwatch,
    private readonly plan: Pick<Plan, 'slo' | 'group_by'>,
    public closed: StagePoint[],
    private readonly counters?: CacheCounters,
  ) {}

  begin(name: StageName, firstSample: number, rampStageMs: number | null): void {
    const { slo, group_by } = this.plan;
    const loads = new Map([[name.stage, name.load]]);
    const [stats, groups] = [new StageStats(slo, loads, { live: true }), new GroupStats(group_by, slo, loads, true)];
    const startMs = this.clock.read();
    const time = { ...name, fromSample: firstSample, durationMs: 0, endMs: startMs };
    const ramp = rampStageMs === null ? null : { stageMs: rampStageMs, previous: this.ofStep.at(-1) };
    this.open.set(name.stage, { time, stats, groups, startMs, ramp });
    this.ofStep.push(time);
  }

  /** Closes every stage, and starts the list of a new step's. */
  forgetStep(): void {
    this.closeUpTo(Number.POSITIVE_INFINITY);
    this.ofStep = [];
    this.stepHasMissed = false;
  }

  add(sample: EndedSample): void {
    const open = this.open.get(sample.stage);
    if (open === undefined) return;
    const { time, ramp, startMs } = open;
    const timings = sampleTimings(sample);
    open.stats.add(sample, timings);
    open.groups.add(sample, timings);
    if (time.stage >= (this.latest?.time.stage ?? 0)) this.latest = open;
    time.fromSample = Math.min(time.fromSample, sample.sample);
    time.endMs = this.clock.read();
    time.durationMs = time.endMs - startMs;
    if (ramp?.previous) {
      const sentMs = Math.min(time.durationMs, ramp.stageMs);
      time.durationMs = time.endMs - rampStageStart(time.endMs, ramp.previous.endMs, sentMs);
    }
  }

  /** Closes the stages up to `last`. The figures of those that have been `judged` replace their live ones. */
  closeUpTo(last: number, judged: StagePoint[] = []): void {
    for (const [stage, open] of this.open) {
      if (stage > last) continue;
      const point = this.pointOf(open);
      this.open.delete(stage);
      this.stepHasMissed ||= point.missed_so_far === true;
      if (point.completed + point.failed > 0) this.closed = [...this.closed, point].slice(-POINTS_KEPT);
    }
    if (judged.length === 0) return;
    this.closed = this.closed.map((live) => ({
      ...live,
      ...judged.find(({ stage }) => stage === live.stage),
      cache_hit_rate: live.cache_hit_rate,
    }));
  }

  points(): StagePoint[] {
    return [...this.closed, ...Array.from(this.open.values(), (open) => this.pointOf(open))].slice(-POINTS_KEPT);
  }

  /** Returns the groups of the latest stage in which a sample has ended. */
  groups(): Snapshot['groups'] {
    const { latest } = this;
    const by = latest?.groups.groupedBy;
    return by
      ? { by, points: latest.groups.points(latest.time.durationMs, this.counters?.during(latest.time.stage)) }
      : undefined;
  }

  private pointOf({ time: { stage, load, config, durationMs }, stats }: OpenStage): StagePoint {
    return { ...stats.point(stage, load, durationMs, this.counters?.during(stage)), config };
  }
}
