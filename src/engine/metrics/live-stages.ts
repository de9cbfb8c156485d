import type { EndedSample } from '../protocol/attempt.js';
import type { Load } from '../protocol/load.js';
import type { Plan } from '../protocol/plan.js';
import type { Snapshot, StagePoint } from '../protocol/snapshot.js';
import type { Stopwatch } from '../util/clock.js';
import type { CacheCounters } from './cache-stats.js';
import { GroupStats } from './group-stats.js';
import { StageStats } from './stage-stats.js';
import { sampleTimings } from './timings.js';

const POINTS_KEPT = 100;

export interface OpenStage {
  stage: number;
  load: Load;
  stats: StageStats;
  groups: GroupStats;
  startMs: number;
  /** The measured time from the stage's start to the end of its latest sample. */
  durationMs: number;
}

/** The stages of a running session. A stage stays open until the next has begun and its own samples have ended. */
export class LiveStages {
  readonly open = new Map<number, OpenStage>();
  private latest: OpenStage | null = null;

  constructor(
    private readonly clock: Stopwatch,
    private readonly plan: Pick<Plan, 'slo' | 'group_by'>,
    public closed: StagePoint[],
    private readonly counters?: CacheCounters,
  ) {}

  begin(stage: number, load: Load): void {
    const { slo, group_by } = this.plan;
    const loads = new Map([[stage, load]]);
    const [stats, groups] = [new StageStats(slo, loads, { live: true }), new GroupStats(group_by, slo, loads, true)];
    this.open.set(stage, { stage, load, stats, groups, startMs: this.clock.read(), durationMs: 0 });
  }

  add(sample: EndedSample): void {
    const open = this.open.get(sample.stage);
    if (open === undefined) return;
    const timings = sampleTimings(sample);
    open.stats.add(sample, timings);
    open.groups.add(sample, timings);
    if (open.stage >= (this.latest?.stage ?? 0)) this.latest = open;
    open.durationMs = this.clock.read() - open.startMs;
  }

  /** Closes the stages up to `last`. If that one has been judged, `judged` replaces its live figures. */
  closeUpTo(last: number, judged: StagePoint | null = null): void {
    for (const open of this.open.values()) {
      if (open.stage > last) continue;
      const live = this.pointOf(open);
      const point = judged?.stage === open.stage ? { ...judged, cache_hit_rate: live.cache_hit_rate } : live;
      this.open.delete(open.stage);
      if (point.completed + point.failed > 0) this.closed = [...this.closed, point].slice(-POINTS_KEPT);
    }
  }

  points(): StagePoint[] {
    return [...this.closed, ...Array.from(this.open.values(), (open) => this.pointOf(open))].slice(-POINTS_KEPT);
  }

  /** Returns the groups of the latest stage in which a sample has ended. */
  groups(): Snapshot['groups'] {
    const { latest } = this;
    const by = latest?.groups.groupedBy;
    return by
      ? { by, points: latest.groups.points(latest.durationMs, this.counters?.during(latest.stage)) }
      : undefined;
  }

  private pointOf({ stage, load, stats, durationMs }: OpenStage): StagePoint {
    return stats.point(stage, load, durationMs, this.counters?.during(stage));
  }
}
