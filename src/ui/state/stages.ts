import type { FiguresWithSlo } from '../../engine/protocol/report.js';
import { type GroupPoint, hasEnded, type Snapshot, type StagePoint } from '../../engine/protocol/snapshot.js';
import { type LoadedView, runsJobs } from './view.js';

/** An ended session's stages are its report's, which has judged every one. */
export function allStagesOf({ snapshot, report }: LoadedView): StagePoint[] {
  if (report === null) return snapshot.stages;
  return report.stages
    .filter(({ superseded }) => !superseded)
    .map((each) => ({ stage: each.stage, load: each.load, config: each.config ?? undefined, ...pointOf(each) }));
}

/** The stages to show. A grid shows those of one configuration. */
export function stagesOf(view: LoadedView): StagePoint[] {
  const shown = shownConfig(view);
  return allStagesOf(view).filter(({ config }) => config === shown);
}

/** Returns a grid's configuration under way, or once it has ended, its winner. */
export function shownConfig({ snapshot: { grid }, report }: LoadedView): number | undefined {
  return (report ?? grid)?.best?.config ?? grid?.config;
}

/** The groups to show: those of the latest stage, or once there is a report, those of the whole session. */
export function groupsOf({ snapshot, report }: LoadedView): Snapshot['groups'] {
  if (!report?.group_by) return snapshot.groups;
  return { by: report.group_by, points: report.groups?.map((each) => ({ group: each.group, ...pointOf(each) })) ?? [] };
}

function pointOf({
  samples,
  throughput,
  ttft_ms,
  tpot_ms,
  itl_ms,
  latency_ms,
  tokens,
  slo,
}: FiguresWithSlo): Omit<GroupPoint, 'group'> {
  return {
    ttft_ms,
    tpot_ms,
    itl_ms,
    latency_ms,
    ...throughput,
    cache_hit_rate: tokens.cache_hit_rate,
    completed: samples.completed,
    failed: samples.failed,
    attainment: slo?.attainment ?? null,
    met: slo?.met ?? null,
    missed_bounds: slo?.missed_bounds,
  };
}

export function stageUnderWay({ snapshot: { state, stages } }: LoadedView): StagePoint | undefined {
  return hasEnded(state) ? undefined : stages.at(-1);
}

/** Returns the bounds that any of these stages missed. */
export function missedBounds(stages: StagePoint[]): string[] {
  return [...new Set(stages.flatMap(({ missed_bounds }) => missed_bounds ?? []))];
}

/** Whether there is a curve to draw, or will be. A queue of jobs gets a new stage whenever it is reopened. */
export function hasCurve(view: LoadedView): boolean {
  return view.snapshot.step !== null || (!runsJobs(view) && stagesOf(view).length > 1);
}

/** Says what the percentiles cover, where there are several stages. */
export function scopeOf(view: LoadedView): string {
  if (!hasCurve(view) && !view.snapshot.grid) return '';
  if (view.report !== null) return 'all stages';
  return hasEnded(view.snapshot.state) ? 'last stage' : 'this stage';
}
