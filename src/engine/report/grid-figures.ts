import { withBottlenecks } from '../diagnostics/bottleneck.js';
import type { Evidence } from '../diagnostics/evidence.js';
import { groupedBy } from '../diagnostics/stage-timeline.js';
import { GridHistory, representative } from '../load/grid-history.js';
import { configResult, withRanks } from '../metrics/ranking.js';
import type { ListedGrid, TimedEvent } from '../protocol/events.js';
import type { Steps } from '../protocol/load.js';
import type { ConfigFigures, StageFigures } from '../protocol/report.js';
import { isWholeStage } from '../wording/config.js';
import { foundLoad } from './slo-verdict.js';

interface GridRecord {
  events: TimedEvent[];
  grid: ListedGrid;
  steps: Steps | null;
  evidence: Evidence;
}

/** Judges each configuration as a session of its own would be judged, and ranks them. */
export function gridFigures(
  all: StageFigures[],
  { events, grid, steps, evidence }: GridRecord,
): { configs: ConfigFigures[]; stages: StageFigures[] } {
  const history = new GridHistory(events.map(({ event }) => event));
  const byConfig = new Map(groupedBy(all, ({ config }) => String(config)).map((own) => [own[0]?.config, own]));
  const judgedStages = new Map<number, StageFigures>();
  const configs = grid.configs.map(({ params, gpus, command }, config): ConfigFigures => {
    const { outcome, ready_s, failure, results, stages: counted } = history.of(config);
    const lastEnded = results.at(-1)?.stage ?? -1;
    const own = (byConfig.get(config) ?? [])
      .filter(({ stage }) => counted.includes(stage))
      .map((each) => (outcome === 'skipped' && each.stage > lastEnded ? { ...each, skipped: true } : each));
    const { stages, bottleneck } = withBottlenecks(own, evidence);
    for (const each of stages) judgedStages.set(each.stage, each);
    const ended = stages.filter((each) => isWholeStage(each) && each.stage <= lastEnded);
    const max_load = ended.some(({ slo }) => slo !== null) ? foundLoad(steps, results, ended) : null;
    const measured = ended.flatMap((each) => (each.efficiency ? configResult(each, each.efficiency, grid.rank) : []));
    const result = representative(measured, max_load, grid.rank);
    return { config, params, gpus, outcome, ready_s, failure, rank: null, result, command, max_load, bottleneck };
  });
  return {
    configs: withRanks(configs, grid.rank),
    stages: all.map((each) => judgedStages.get(each.stage) ?? { ...each, superseded: true }),
  };
}
