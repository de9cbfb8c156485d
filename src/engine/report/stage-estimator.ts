import { LevelStats } from '../intervals/load-level.js';
import { figureBehind } from '../metrics/ranking.js';
import { Timeline, type TimeSpan } from '../metrics/timeline.js';
import { eventsOf, type TimedEvent } from '../protocol/events.js';
import { readSamples } from '../store/sample-reader.js';
import type { Db } from '../store/schema.js';
import type { Estimator } from './winner.js';

/** Reads a grid's stage again for its noise. Only the winner and the runner-up need that. */
export function stageEstimator(db: Db, events: TimedEvent[], spans: ReadonlyMap<number, TimeSpan>): Estimator {
  const { grid, slo = null } = eventsOf(events, 'opened').at(-1) ?? {};
  return (stage) => {
    const [span, begun] = [spans.get(stage), eventsOf(events, 'stage').find((each) => each.stage === stage)];
    if (!span || !begun || !grid) return undefined;
    const stats = new LevelStats(begun.load, new Map([[stage, span]]), new Timeline(events), slo);
    for (const sample of readSamples(db, { stages: [stage, stage], fromSample: begun.first_sample })) stats.add(sample);
    return stats.level().estimates(true).get(figureBehind(grid.rank));
  };
}
