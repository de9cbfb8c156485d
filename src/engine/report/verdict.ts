import { withBottlenecks } from '../diagnostics/bottleneck.js';
import type { Evidence } from '../diagnostics/evidence.js';
import { sequenceOf } from '../load/steps.js';
import { eventsOf, type TimedEvent } from '../protocol/events.js';
import type { RankMetric } from '../protocol/figure-keys.js';
import { isRamp } from '../protocol/load.js';
import type { Best, ConfigFigures, Report, SloFigures, StageFigures } from '../protocol/report.js';
import { workloadOf } from '../wording/config.js';
import { gridFigures } from './grid-figures.js';
import { foundLoad, passesSlo } from './slo-verdict.js';
import { bestOf, type Estimator } from './winner.js';

type Verdict = Pick<
  Report,
  'stages' | 'configs' | 'ranked_by' | 'best' | 'levels_not_run' | 'slo' | 'max_load' | 'bottleneck'
>;

interface Measurements {
  stages: StageFigures[];
  /** `whole` covers all samples, and `parts` covers each step at each of its loads. */
  slo: { whole: SloFigures | null; parts: SloFigures[] };
  evidence: Evidence;
  estimate: Estimator;
}

/** Draws a report's conclusions from its stages: the SLO, the highest load, the bottleneck and a grid's winner. */
export function verdictOf(events: TimedEvent[], measurements: Measurements): Verdict {
  const { steps = null, slo = null, grid } = eventsOf(events, 'opened').at(-1) ?? {};
  const { evidence, estimate } = measurements;
  const { whole, parts } = measurements.slo;
  if (grid !== undefined) {
    const { configs, stages } = gridFigures(measurements.stages, { events, grid, steps, evidence });
    const best = winnerOf(configs, grid.rank, events, estimate);
    const { max_load = null, bottleneck = null } = configs[best?.config ?? -1] ?? {};
    const won = stages.find(({ stage }) => stage === best?.stage)?.slo;
    const judged = slo && whole && { ...(won ?? whole), passed: passesSlo(slo, max_load, won ? [won] : []) };
    return { stages, configs, ranked_by: grid.rank, best, slo: judged, max_load, bottleneck };
  }
  const all = isRamp(steps) ? withLastRampOnly(measurements.stages, events) : measurements.stages;
  const counted = all.filter(({ superseded }) => !superseded);
  const { stages, bottleneck } = withBottlenecks(counted, evidence);
  const results = eventsOf(events, 'step-ended').map(({ result }) => result);
  // The last stage of an unfinished ramp has not reached the load that it is named by.
  const ranWhole = isRamp(steps) && results.length === 0 ? counted.slice(0, -1) : counted;
  const max_load = slo && foundLoad(steps, results, ranWhole);
  const isOver = steps !== null && 'levels' in steps && sequenceOf(steps).next(results) === null;
  const notRun = isOver ? steps.levels.slice(results.length) : [];
  const judged = steps === null && whole ? [whole] : parts.filter(({ attainment }) => attainment !== null);
  return {
    stages: [...all.filter(({ superseded }) => superseded), ...stages],
    configs: [],
    ranked_by: null,
    best: null,
    ...(notRun.length > 0 && { levels_not_run: notRun }),
    slo: slo && whole && { ...whole, passed: passesSlo(slo, max_load, judged) },
    max_load,
    bottleneck,
  };
}

/** The noise within two stages says nothing of how the machine changed between two runs, so those get no interval. */
function winnerOf(
  configs: ConfigFigures[],
  metric: RankMetric,
  events: TimedEvent[],
  estimate: Estimator,
): Best | null {
  const first = configs.find(({ rank }) => rank === 1);
  const rivals = configs.filter((each) => first && workloadOf(each) === workloadOf(first));
  const runOf = (stage: number | undefined): number => {
    const begun = events.findIndex(({ event }) => event.type === 'stage' && event.stage === stage);
    return eventsOf(events.slice(0, begun), 'opened').length;
  };
  const isInWinnersRun = (stage: number | undefined): boolean => runOf(stage) === runOf(first?.result?.stage);
  const best = bestOf(rivals, metric, (stage) => (isInWinnersRun(stage) ? estimate(stage) : undefined));
  const second = configs[best?.runner_up ?? -1];
  return best && second && !isInWinnersRun(second.result?.stage) ? { ...best, across_runs: true } : best;
}

/** `continue` runs an unfinished ramp again from its start. */
function withLastRampOnly(stages: StageFigures[], events: TimedEvent[]): StageFigures[] {
  const begun = eventsOf(events, 'stage');
  const first = begun.find(({ first_sample }) => first_sample === begun.at(-1)?.first_sample)?.stage ?? 0;
  return stages.map((each) => (each.stage < first ? { ...each, superseded: true } : each));
}
