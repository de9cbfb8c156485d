import { uptime } from 'node:os';
import { entryOf, isOwn, statFields } from '../../processes/proc.js';
import type { ProcessDetail } from '../../protocol/processes.js';
import { monotonicMs } from '../../util/clock.js';
import { safeArguments } from '../host/process-arguments.js';
import { cpuPercentOf, residentMbOf, SHORTEST_SPAN_MS, TICK_MS, usageOf } from '../host/process-meter.js';
import type { IdentifiedProcess } from './process-owners.js';

interface Tracked extends Pick<ProcessDetail, 'own' | 'arguments' | 'cpu_percent'> {
  /** The CPU time at the moment from which the next `cpu_percent` is measured. */
  since: { ticks: number; atMs: number };
}

/** Reads the details of GPU processes for `top`, at the cost of one file for each. */
export class DetailMeter {
  private readonly tracked = new WeakMap<IdentifiedProcess, Tracked>();

  /** A process that has gone is left out, also while the driver still lists it. */
  read(processes: IdentifiedProcess[]): ProcessDetail[] {
    const atMs = monotonicMs();
    const uptimeS = uptime();
    return processes.flatMap((each) => {
      const { pid, startTicks } = each;
      const fields = statFields(pid);
      const entry = entryOf(pid, fields);
      if (fields === null || entry?.startTicks !== startTicks) return [];
      const usage = usageOf(fields);
      const tracked = this.track(each, { ticks: usage.ownTicks, atMs });
      return {
        pid,
        start_ticks: startTicks,
        own: tracked.own,
        arguments: tracked.arguments,
        state: entry.state,
        age_s: Math.max(0, Math.floor(uptimeS - (startTicks * TICK_MS) / 1000)),
        cpu_percent: tracked.cpu_percent,
        memory_rss_mb: residentMbOf(usage.pages),
      };
    });
  }

  private track(each: IdentifiedProcess, now: Tracked['since']): Tracked {
    const tracked = this.tracked.get(each) ?? {
      own: isOwn(each.pid),
      arguments: safeArguments(each.commandLine),
      cpu_percent: null,
      since: now,
    };
    this.tracked.set(each, tracked);
    const spanMs = now.atMs - tracked.since.atMs;
    if (spanMs >= SHORTEST_SPAN_MS) {
      tracked.cpu_percent = cpuPercentOf(now.ticks - tracked.since.ticks, spanMs);
      tracked.since = now;
    }
    return tracked;
  }
}
