import { representative } from '../load/grid-history.js';
import { maxLoadOf } from '../load/max-load.js';
import { withRanks } from '../metrics/ranking.js';
import type { Steps } from '../protocol/load.js';
import type { ConfigPoint, Report } from '../protocol/report.js';
import type { GridView } from '../protocol/snapshot.js';
import { inRankOrder } from '../wording/config.js';
import type { GridRunner } from './grid-runner.js';

const CONFIGS_SHOWN = 100;
/** A cause quotes a worker's last output, and its start is enough for a table. */
const FAILURE_LENGTH = 300;

/** Returns the ranking so far. */
export function gridView({ plan, history, current, pending }: GridRunner, steps: Steps | null): GridView {
  const points = plan.configs.map(({ params, gpus }, config): ConfigPoint => {
    const { outcome, ready_s, failure, results, measured } = history.of(config);
    const result = representative(measured, maxLoadOf(steps, results, measured), plan.rank);
    return { config, params, gpus, outcome, ready_s, failure, rank: null, result };
  });
  return {
    config: current,
    params: plan.configs[current]?.params ?? {},
    count: points.length,
    to_go: pending.length,
    ranked_by: plan.rank,
    configs: shown(withRanks(points, plan.rank), current),
    best: null,
  };
}

/** An ended session shows the ranking of its report. */
export function withReportedRanking(view: GridView, { configs = [], best = null }: Report): GridView {
  const command = configs[best?.config ?? -1]?.command ?? null;
  return { ...view, configs: shown(configs, view.config), best: best && { ...best, command } };
}

function shown(points: ConfigPoint[], current: number): ConfigPoint[] {
  return inRankOrder(points)
    .filter(({ config }, place) => place < CONFIGS_SHOWN || config === current)
    .map(({ config, params, gpus, outcome, ready_s, failure, rank, result }) => {
      return {
        config,
        params,
        gpus,
        outcome,
        ready_s,
        failure: failure?.slice(0, FAILURE_LENGTH) ?? null,
        rank,
        result,
      };
    });
}
