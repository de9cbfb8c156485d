import { withBottlenecks } from '../diagnostics/bottleneck.js';
import type { Evidence } from '../diagnostics/evidence.js';
import { shortSearchWarnings } from '../diagnostics/few-samples.js';
import { tokenWarnings, warningsOf } from '../diagnostics/warnings.js';
import { CacheCounters } from '../metrics/cache-stats.js';
import type { GroupStats } from '../metrics/group-stats.js';
import { ResourceStats } from '../metrics/resource-stats.js';
import type { StageStats } from '../metrics/stage-stats.js';
import { Timeline } from '../metrics/timeline.js';
import { metricFigures } from '../metrics/worker-metrics.js';
import { eventsOf, type TimedEvent } from '../protocol/events.js';
import type { Report, StageFigures } from '../protocol/report.js';
import { readMetrics, readReadings, readSecondStats, readServerLoads, readStageSpans } from '../store/reader.js';
import type { Db } from '../store/schema.js';
import { sloVerdict } from './slo-verdict.js';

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

export function assemble(
  db: Db,
  events: TimedEvent[],
  { whole, stages, parts, groups, evidence }: ReportStats,
): Report {
  const timeline = new Timeline(events);
  const spans = readStageSpans(db);
  const measure = (stage: number): ReturnType<Timeline['measure']> =>
    timeline.measure(spans.get(stage) ?? { fromMs: 0, toMs: 0 });
  const given = eventsOf(events, 'opened').map(({ gpus }) => gpus);
  const counters = new CacheCounters(evidence.workload?.replicas);
  const usage = new ResourceStats(timeline, spans, given, counters);
  for (const reading of readReadings(db)) {
    usage.addReading(reading);
    evidence.observe({ type: 'reading', reading });
  }
  for (const { atMs, worker, load } of readServerLoads(db)) {
    usage.addLoad(atMs, worker, load);
    if (load.prefix_cache) counters.add(worker, load.prefix_cache);
    evidence.observe({ type: 'server', atMs, worker, load });
  }
  const measured = timeline.measureAll(spans.values());
  const figures = whole.figures(measured, counters.during(null));
  for (const second of readSecondStats(db)) evidence.observe({ type: 'pulse', ...second });
  const logs = eventsOf(events, 'iterations');
  const total = (key: 'written' | 'malformed'): number => logs.reduce((sum, log) => sum + log[key], 0);
  const skipped = eventsOf(events, 'step-ended').flatMap(({ result }) => (result.skipped ? result.stage : []));
  const stageFigures = eventsOf(events, 'stage').flatMap(({ stage, load }): StageFigures[] => {
    const stats = stages.get(stage);
    // A stage that ended before its first sample has nothing to show.
    if (stats === undefined || (stages.size > 1 && !spans.has(stage))) return [];
    const own = stats === whole ? figures : stats.figures(measure(stage), counters.during(stage));
    return [
      {
        stage,
        load,
        skipped: skipped.includes(stage),
        ...own,
        ...usage.of(stage, own, evidence.unusedGpus),
        slo: stats.slo?.figures() ?? null,
        groups: groups.get(stats)?.figures(measure(stage), counters.during(stage)) ?? [],
        bottleneck: null,
      },
    ];
  });
  const judged = withBottlenecks(stageFigures, evidence);
  const sloByPart = [...new Set(parts.values())].flatMap(({ slo }) => slo?.figures() ?? []);
  const verdict = sloVerdict(events, whole.slo?.figures() ?? null, sloByPart, stageFigures);
  const warned = eventsOf(events, 'warning').map(({ warning }) => warning);
  const opened = eventsOf(events, 'opened').at(-1);
  const planned = eventsOf(events, 'planned').at(-1)?.planned ?? opened?.planned;
  const last = events.findLast(({ event }) => event.type === 'opened' || event.type === 'ended')?.event;
  const ended = last?.type === 'ended' ? last : null;
  return {
    format: 1,
    session: opened?.session ?? '',
    outcome: ended?.outcome ?? 'interrupted',
    failure: ended?.failure ?? null,
    model: opened?.model ?? eventsOf(events, 'model')[0]?.model ?? null,
    ...(evidence.workload && { target: evidence.workload.target }),
    simulated: opened?.simulated ?? false,
    ...figures,
    ...(whole.conversations.started > 0 && { conversations: whole.conversations }),
    not_started: planned ? Math.max(0, planned - figures.samples.issued) : null,
    ...usage.of(null, figures, evidence.unusedGpus),
    iterations: logs.length === 0 ? null : { written: total('written'), malformed: total('malformed') },
    metrics: metricFigures(readMetrics(db)),
    stages: judged.stages,
    group_by: groups.get(whole)?.groupedBy ?? null,
    groups: groups.get(whole)?.figures(measured, counters.during(null)) ?? [],
    ...verdict,
    bottleneck: judged.bottleneck,
    warnings: [
      ...shortSearchWarnings(
        stageFigures.find(({ stage }) => stage === verdict.max_load?.stage),
        evidence,
      ),
      ...warningsOf(warned, evidence),
      ...tokenWarnings(figures, whole.emptyReplies, warned),
    ],
  };
}
