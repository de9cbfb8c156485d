import type { Evidence } from '../diagnostics/evidence.js';
import { CacheCounters } from '../metrics/cache-stats.js';
import { efficiencyOf } from '../metrics/efficiency.js';
import { ResourceStats } from '../metrics/resource-stats.js';
import type { Timeline, TimeSpan } from '../metrics/timeline.js';
import { eventsOf, type TimedEvent } from '../protocol/events.js';
import type { GpuId } from '../protocol/gpu-id.js';
import type { Figures, Usage } from '../protocol/report.js';
import { readReadings, readServerLoads } from '../store/reader.js';
import type { Db } from '../store/schema.js';

interface SessionUsage {
  counters: CacheCounters;
  /** Returns the use of the GPUs and the servers in a stage, or with `null` in the whole session. */
  usageIn(stage: number | null, figures: Figures): Usage;
}

/** Reads what was recorded of the GPUs and the servers. The same pass adds it to `evidence`. */
export function readUsage(
  db: Db,
  events: TimedEvent[],
  { timeline, spans, evidence }: { timeline: Timeline; spans: Map<number, TimeSpan>; evidence: Evidence },
): SessionUsage {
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
  return { counters, usageIn };
}

/** Returns the GPUs of each worker in each stage. They change with a grid's configuration, and may with a `continue`. */
function assignedGpus(events: readonly TimedEvent[]): Map<number, GpuId[][]> {
  const byStage = new Map<number, GpuId[][]>();
  let current: GpuId[][] = [];
  for (const { event } of events) {
    if (event.type === 'opened' || event.type === 'config-started') current = event.gpus;
    else if (event.type === 'stage') byStage.set(event.stage, current);
  }
  return byStage;
}
