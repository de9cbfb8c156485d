import { hasEnded, type StagePoint } from '../../engine/protocol/snapshot.js';
import { type LoadedView, runsJobs } from './view.js';

/** The stages to show. An ended session's are its report's, which has judged every one. */
export function stagesOf({ snapshot, report }: LoadedView): StagePoint[] {
  if (report === null) return snapshot.stages;
  return report.stages.map(
    ({ stage, load, samples, throughput, ttft_ms, tpot_ms, itl_ms, latency_ms, tokens, slo }) => ({
      stage,
      load,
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
    }),
  );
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
