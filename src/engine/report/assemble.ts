import type { Evidence } from '../diagnostics/evidence.js';
import { shortSearchWarnings } from '../diagnostics/few-samples.js';
import { withoutOutdatedMetricWarnings } from '../diagnostics/metric-check.js';
import { tokenWarnings, warningsOf } from '../diagnostics/warnings.js';
import type { GroupStats } from '../metrics/group-stats.js';
import type { StageStats } from '../metrics/stage-stats.js';
import { Timeline } from '../metrics/timeline.js';
import { metricFigures } from '../metrics/worker-metrics.js';
import { eventsOf, type TimedEvent } from '../protocol/events.js';
import type { Report, StageFigures } from '../protocol/report.js';
import { readMetrics, readSecondStats, readStageSpans } from '../store/reader.js';
import type { Db } from '../store/schema.js';
import { stageEstimator } from './stage-estimator.js';
import { readUsage } from './usage.js';
import { verdictOf } from './verdict.js';

/** One pass over the samples fills these. A session with a single stage shares one set of statistics. */
export interface ReportStats {
  whole: StageStats;
  stages: Map<number, StageStats>;
  /** `parts` is like `stages`, but the stages of one step and load share their statistics. */
  parts: Map<number, StageStats>;
  /** The groups of `whole` and of each of `stages`. */
  groups: Map<StageStats, GroupStats>;
  evidence: Evidence;
}

export function assemble(db: Db, events: TimedEvent[], stats: ReportStats): Report {
  const { whole, stages, parts, groups, evidence } = stats;
  const timeline = new Timeline(events);
  const spans = readStageSpans(db, events);
  const { counters, usageIn } = readUsage(db, events, { timeline, spans, evidence });
  const measured = timeline.measureAll(spans.values());
  const figures = whole.figures(measured, counters.during(null));
  for (const second of readSecondStats(db)) evidence.observe({ type: 'second', ...second });
  const skipped = eventsOf(events, 'step-ended').flatMap(({ result }) => (result.skipped ? result.stage : []));
  const stageFigures = eventsOf(events, 'stage').flatMap(({ stage, load, config = null }): StageFigures[] => {
    const own = stages.get(stage);
    // A stage that ended before its first sample has nothing to show.
    if (own === undefined || (stages.size > 1 && !spans.has(stage))) return [];
    const [time, cache] = [timeline.measure(spans.get(stage) ?? { fromMs: 0, toMs: 0 }), counters.during(stage)];
    const ownFigures = own === whole ? figures : own.figures(time, cache);
    return [
      {
        stage,
        config,
        load,
        skipped: skipped.includes(stage),
        ...ownFigures,
        ...usageIn(stage, ownFigures),
        slo: own.slo?.figures() ?? null,
        groups: groups.get(own)?.figures(time, cache) ?? [],
        bottleneck: null,
      },
    ];
  });
  const sloByPart = [...new Set(parts.values())].flatMap(({ slo }) => slo?.figures() ?? []);
  const estimate = stageEstimator(db, events, spans);
  const slo = { whole: whole.slo?.figures() ?? null, parts: sloByPart };
  const { stages: judgedStages, ...conclusions } = verdictOf(events, { stages: stageFigures, slo, evidence, estimate });
  const warned = eventsOf(events, 'warning').map(({ warning }) => warning);
  const metrics = metricFigures(readMetrics(db));
  const planned = eventsOf(events, 'planned').at(-1)?.planned ?? eventsOf(events, 'opened').at(-1)?.planned;
  return {
    format: 1,
    ...describeSession(events, evidence),
    ...figures,
    ...(whole.conversations.started > 0 && { conversations: whole.conversations }),
    not_started: planned ? Math.max(0, planned - figures.samples.issued) : null,
    ...usageIn(null, figures),
    iterations: iterationCounts(events),
    metrics,
    stages: judgedStages,
    group_by: groups.get(whole)?.groupedBy ?? null,
    groups: groups.get(whole)?.figures(measured, counters.during(null)) ?? [],
    ...conclusions,
    warnings: [
      ...shortSearchWarnings(
        stageFigures.find(({ stage }) => stage === conclusions.max_load?.stage),
        evidence,
      ),
      ...warningsOf(withoutOutdatedMetricWarnings(warned, metrics), evidence),
      ...tokenWarnings(figures, whole.emptyReplies, warned),
    ],
  };
}

/** Returns what the session was, and how it ended. */
function describeSession(
  events: TimedEvent[],
  { workload }: Evidence,
): Pick<Report, 'session' | 'outcome' | 'failure' | 'model' | 'target' | 'simulated'> {
  const opened = eventsOf(events, 'opened').at(-1);
  const models = new Set(eventsOf(events, 'model').map(({ model }) => model));
  const last = events.findLast(({ event }) => event.type === 'opened' || event.type === 'ended')?.event;
  const ended = last?.type === 'ended' ? last : null;
  return {
    session: opened?.session ?? '',
    outcome: ended?.outcome ?? 'interrupted',
    failure: ended?.failure ?? null,
    model: opened?.model ?? (opened?.grid && models.size > 1 ? null : [...models][0]) ?? null,
    ...(workload && { target: workload.target }),
    simulated: opened?.simulated ?? false,
  };
}

function iterationCounts(events: TimedEvent[]): Report['iterations'] {
  const logs = eventsOf(events, 'iterations');
  const total = (key: 'written' | 'malformed'): number => logs.reduce((sum, log) => sum + log[key], 0);
  return logs.length === 0 ? null : { written: total('written'), malformed: total('malformed') };
}
