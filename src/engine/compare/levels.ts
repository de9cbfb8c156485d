import { groupedBy } from '../diagnostics/stage-timeline.js';
import type { Estimate } from '../intervals/estimates.js';
import { LevelStats } from '../intervals/load-level.js';
import { Timeline } from '../metrics/timeline.js';
import { eventsOf, type TimedEvent } from '../protocol/events.js';
import { FIGURE_KEYS, type FigureKey } from '../protocol/figure-keys.js';
import type { Load } from '../protocol/load.js';
import { type Figures, figureValue, type Report, type StageFigures } from '../protocol/report.js';
import { readStageSpans } from '../store/reader.js';
import { readSamples } from '../store/sample-reader.js';
import type { Db } from '../store/schema.js';
import { loadName, type RunLevel } from './stages.js';

/** Pools the samples of each load, and in a grid of each configuration and load. */
export function readLevels(db: Db, events: TimedEvent[], report: Report): RunLevel[] {
  const timeline = new Timeline(events);
  const slo = eventsOf(events, 'opened').at(-1)?.slo ?? null;
  const spans = readStageSpans(db, events);
  const superseded = new Set(report.stages.filter((each) => each.superseded).map(({ stage }) => stage));
  const counted = eventsOf(events, 'stage').filter(({ stage }) => spans.has(stage) && !superseded.has(stage));
  const pools = alikeStages(counted).map(({ load, config, stages }) => {
    const own = new Map([...spans].filter(([each]) => stages.some(({ stage }) => stage === each)));
    return { config, stages, stats: new LevelStats(load, own, timeline, slo) };
  });
  const statsByStage = new Map(pools.flatMap(({ stages, stats }) => stages.map(({ stage }) => [stage, stats])));
  for (const sample of readSamples(db)) statsByStage.get(sample.stage)?.add(sample);
  return pools.map(({ config, stats }) => ({ ...stats.level(), config }));
}

/** Percentiles cannot be pooled without the samples. So unless the whole report is one level, a level is its longest stage. */
export function reportedLevels(report: Report): RunLevel[] {
  const counted = report.stages.filter(({ superseded, samples }) => !superseded && samples.issued > 0);
  return alikeStages(counted).map(({ load, config, stages }) => {
    const isWhole = stages.length === report.stages.length;
    const used = isWhole ? stages : [longestStage(stages) ?? []].flat();
    const figures: Figures = isWhole ? report : (used[0] ?? report);
    const estimates = new Map<FigureKey, Estimate>(
      FIGURE_KEYS.map((figure) => [figure, { value: figureValue(figures, figure), noise: null }]),
    );
    return { load, config, stages: used.map(({ stage }) => stage), figures, estimates: () => estimates };
  });
}

export function longestStage(stages: StageFigures[]): StageFigures | undefined {
  return stages.toSorted((a, b) => b.samples.issued - a.samples.issued)[0];
}

function alikeStages<Stage extends { load: Load; config?: number | null }>(
  all: Stage[],
): { load: Load; config: number | null; stages: Stage[] }[] {
  return groupedBy(all, ({ load, config = null }) => `${config} ${loadName(load)}`).flatMap((stages) =>
    stages[0] ? { load: stages[0].load, config: stages[0].config ?? null, stages } : [],
  );
}
