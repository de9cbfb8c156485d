import type { Evidence } from '../diagnostics/evidence.js';
import { shortSearchWarnings } from '../diagnostics/few-samples.js';
import { tokenWarnings, warningsOf } from '../diagnostics/warnings.js';
import { CacheCounters } from '../metrics/cache-stats.js';
import { efficiencyOf } from '../metrics/efficiency.js';
import type { GroupStats } from '../metrics/group-stats.js';
import { ResourceStats } from '../metrics/resource-stats.js';
import type { StageStats } from '../metrics/stage-stats.js';
import { Timeline } from '../metrics/timeline.js';
import { metricFigures } from '../metrics/worker-metrics.js';
import { eventsOf, type TimedEvent } from '../protocol/events.js';
import type { GpuId } from '../protocol/gpu-id.js';
import type { Figures, Report, StageFigures, Usage } from '../protocol/report.js';
import { readMetrics, readReadings, readSecondStats, readServerLoads, readStageSpans } from '../store/reader.js';
import type { Db } from '../store/schema.js';
import { assignedGpus } from './assigned-gpus.js';
import { stageEstimator } from './stage-estimator.js';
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

export function assemble(
  db: Db,
  events: TimedEvent[],
  { whole, stages, parts, groups, evidence }: ReportStats,
): Report {
  const timeline = new Timeline(events);
  const spans = readStageSpans(db, events);
  const measure = (stage: number): ReturnType<Timeline['measure']> =>
    timeline.measure(spans.get(stage) ?? { fromMs: 0, toMs: 0 });
  const opened = eventsOf(events, 'opened').at(-1);
  const assigned = assignedGpus(events);
  const everGiven = eventsOf(events, opened?.grid ? 'config-started' : 'opened').map(({ gpus }) => gpus);
  const givenIn = (stage: number | null): GpuId[][][] => (stage === null ? everGiven : [assigned.get(stage) ?? []]);
  const counters = new CacheCounters(evidence.workload?.replicas);
  const usage = new ResourceStats(timeline, spans, givenIn, counters);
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
  const usageIn = (stage: number | null, own: Figures): Usage => {
    const used = usage.of(stage, own, evidence.unusedGpus);
    const given = stage === null ? (opened?.gpus ?? []) : (assigned.get(stage) ?? []);
    const seen = used.gpus.filter(({ workers }) => workers.length > 0).length;
    const applies = !evidence.capabilities.processPerSample && (stage !== null || !opened?.grid);
    return {
      ...used,
      efficiency: applies ? efficiencyOf(own, { given, seen, price: opened?.gpu_price ?? null }) : null,
    };
  };
  const stageFigures = eventsOf(events, 'stage').flatMap(({ stage, load, config = null }): StageFigures[] => {
    const stats = stages.get(stage);
    // A stage that ended before its first sample has nothing to show.
    if (stats === undefined || (stages.size > 1 && !spans.has(stage))) return [];
    const own = stats === whole ? figures : stats.figures(measure(stage), counters.during(stage));
    return [
      {
        stage,
        config,
        load,
        skipped: skipped.includes(stage),
        ...own,
        ...usageIn(stage, own),
        slo: stats.slo?.figures() ?? null,
        groups: groups.get(stats)?.figures(measure(stage), counters.during(stage)) ?? [],
        bottleneck: null,
      },
    ];
  });
  const sloByPart = [...new Set(parts.values())].flatMap(({ slo }) => slo?.figures() ?? []);
  const estimate = stageEstimator(db, events, spans);
  const slo = { whole: whole.slo?.figures() ?? null, parts: sloByPart };
  const { stages: judgedStages, ...conclusions } = verdictOf(events, { stages: stageFigures, slo, evidence, estimate });
  const warned = eventsOf(events, 'warning').map(({ warning }) => warning);
  const models = new Set(eventsOf(events, 'model').map(({ model }) => model));
  const planned = eventsOf(events, 'planned').at(-1)?.planned ?? opened?.planned;
  const last = events.findLast(({ event }) => event.type === 'opened' || event.type === 'ended')?.event;
  const ended = last?.type === 'ended' ? last : null;
  return {
    format: 1,
    session: opened?.session ?? '',
    outcome: ended?.outcome ?? 'interrupted',
    failure: ended?.failure ?? null,
    model: opened?.model ?? (opened?.grid && models.size > 1 ? null : [...models][0]) ?? null,
    ...(evidence.workload && { target: evidence.workload.target }),
    simulated: opened?.simulated ?? false,
    ...figures,
    ...(whole.conversations.started > 0 && { conversations: whole.conversations }),
    not_started: planned ? Math.max(0, planned - figures.samples.issued) : null,
    ...usageIn(null, figures),
    iterations: logs.length === 0 ? null : { written: total('written'), malformed: total('malformed') },
    metrics: metricFigures(readMetrics(db)),
    stages: judgedStages,
    group_by: groups.get(whole)?.groupedBy ?? null,
    groups: groups.get(whole)?.figures(measured, counters.during(null)) ?? [],
    ...conclusions,
    warnings: [
      ...shortSearchWarnings(
        stageFigures.find(({ stage }) => stage === conclusions.max_load?.stage),
        evidence,
      ),
      ...warningsOf(warned, evidence),
      ...tokenWarnings(figures, whole.emptyReplies, warned),
    ],
  };
}
