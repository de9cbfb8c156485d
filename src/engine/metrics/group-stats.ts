import type { EndedSample } from '../protocol/attempt.js';
import { byGroupName, type GroupBy, groupOf } from '../protocol/groups.js';
import type { Load } from '../protocol/load.js';
import type { GroupFigures } from '../protocol/report.js';
import type { Slo } from '../protocol/slo.js';
import type { GroupPoint } from '../protocol/snapshot.js';
import { CacheStats, type CountedCache } from './cache-stats.js';
import { StageStats } from './stage-stats.js';
import type { Measured } from './timeline.js';
import type { SampleTimings } from './timings.js';

/** A group keeps fewer gaps between chunks than a stage does, since there may be a hundred groups. */
const EXACT_GROUP_GAPS = 2 ** 16;

/** Keeps a `StageStats` for each group of a stage or a session. */
export class GroupStats {
  private readonly groups = new Map<string, StageStats>();
  private readonly workersWithCacheCounts = new Set<string>();

  constructor(
    private readonly by: GroupBy,
    private readonly slo: Slo | null,
    private readonly loads: ReadonlyMap<number, Load>,
    private readonly live = false,
  ) {}

  /** Says what the samples are grouped by, once there are groups. */
  get groupedBy(): string | null {
    return this.groups.size === 0 ? null : (this.by ?? 'turn');
  }

  add(sample: EndedSample, timings?: SampleTimings): void {
    const group = groupOf(this.by, sample);
    if (group === null) return;
    const stats = this.groups.get(group) ?? this.addGroup(group);
    stats.add(sample, timings);
  }

  figures(measured: Measured, counted?: CountedCache): GroupFigures[] {
    return this.sorted().map(([group, stats]) => ({
      group,
      ...stats.figures(measured, this.ifPerWorker(counted)),
      slo: (this.isBounded(group) && stats.slo?.figures()) || null,
    }));
  }

  points(durationMs: number, counted?: CountedCache): GroupPoint[] {
    return this.sorted().map(([group, stats]) => ({
      group,
      ...stats.liveFigures(durationMs, this.ifPerWorker(counted)),
      ...(!this.isBounded(group) && { attainment: null }),
    }));
  }

  private addGroup(group: string): StageStats {
    const options = {
      live: this.live,
      exactGaps: EXACT_GROUP_GAPS,
      cache: new CacheStats(this.workersWithCacheCounts),
    };
    const stats = new StageStats(this.sloOf(group), this.loads, options);
    this.groups.set(group, stats);
    return stats;
  }

  private sorted(): [string, StageStats][] {
    return [...this.groups].sort(([a], [b]) => byGroupName(a, b));
  }

  /** A server's counters cannot tell one of its requests from another. */
  private ifPerWorker(counted: CountedCache | undefined): CountedCache | undefined {
    return this.by === 'worker' && counted ? (workers) => counted(workers, this.groups.size > 1) : undefined;
  }

  private isBounded(group: string): boolean {
    return Boolean(this.sloOf(group)?.bounds.length);
  }

  private sloOf(group: string): Slo | null {
    return this.slo && { ...this.slo, bounds: this.slo.bounds.filter((bound) => (bound.group ?? group) === group) };
  }
}
