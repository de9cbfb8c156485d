import { representative } from '../load/grid-history.js';
import { efficiencyOf, type Hardware } from '../metrics/efficiency.js';
import { configResult } from '../metrics/ranking.js';
import type { RankMetric } from '../protocol/figure-keys.js';
import type { ConfigResult, StageFigures } from '../protocol/report.js';
import { isWholeStage } from '../wording/config.js';
import { longestStage } from './levels.js';
import type { ComparedRun } from './run.js';
import type { RunLevel } from './stages.js';

/** The load by which a session is ranked. */
export interface Standing {
  result: ConfigResult;
  level: RunLevel;
}

/** Chooses a session's load as a grid chooses a configuration's. It returns `null` if no stage ran its full length. */
export function standingOf(run: ComparedRun, metric: RankMetric, assumedWorkers: number): Standing | null {
  const { report, levels } = run;
  const standings = levels.flatMap((level): Standing[] => {
    const own = report.stages.filter((each) => level.stages.includes(each.stage) && isWholeStage(each));
    const judged = own.find(({ stage }) => stage === report.max_load?.stage) ?? longestStage(own);
    if (judged === undefined) return [];
    // Only the report's own verdict covers all the stages of a session that was continued at one load.
    const { slo } = level.stages.length === report.stages.length && report.max_load === null ? report : judged;
    const part = { ...level.figures, stage: judged.stage, load: level.load, slo };
    const efficiency = efficiencyOf(level.figures, hardwareOf(judged, workerCount(run) ?? assumedWorkers));
    return [{ level, result: configResult(part, efficiency, metric) }];
  });
  const results = standings.map(({ result }) => result);
  const chosen = representative(results, report.max_load, metric);
  return standings.find(({ result }) => result === chosen) ?? null;
}

/** Counts a session's workers. It returns `null` for a saved summary of jobs or of an older release, unless that lists its servers or GPUs. */
export function workerCount({ setup, report }: ComparedRun): number | null {
  const [stage] = report.stages;
  const onGpus = new Set(stage?.gpus.flatMap(({ workers }) => workers)).size;
  return Number(setup?.workers) || stage?.efficiency?.count || stage?.servers.length || onGpus || null;
}

/** Reports of older releases and of jobs have no `efficiency`, but they list the GPUs on which workers were. */
function hardwareOf({ efficiency, gpus }: StageFigures, workers: number): Hardware {
  const unpinned = (count: number): number[][] => Array.from({ length: count }, () => []);
  if (efficiency) {
    const { per, count, gpu_price } = efficiency;
    return { given: unpinned(count), seen: per === 'gpu' ? count : 0, price: gpu_price };
  }
  const seen = gpus.filter(({ workers }) => workers.length > 0).length;
  return { given: unpinned(workers), seen, price: null };
}
