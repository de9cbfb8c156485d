import koffi from 'koffi';
import { statFields } from '../../processes/proc.js';
import type { ProcessUse } from '../../protocol/gpus.js';
import { mebibytes, tenths } from '../../util/nullable-math.js';

/** The kernel counts CPU time in steps of this length. */
export const TICK_MS = 10;
/** A share of the CPU over a shorter span would be too coarse. */
export const SHORTEST_SPAN_MS = 250;
/** Arm servers have pages of 64 KiB. */
const PAGE_BYTES: number = koffi.load(null).func('int getpagesize()')();

interface Usage {
  ownTicks: number;
  reapedTicks: number;
  pages: number;
}

/** Measures a changing set of processes. `withReaped` also counts children that lived only between two reads. */
export class ProcessMeter {
  private before = new Map<number, Usage>();

  constructor(private readonly withReaped: boolean) {}

  read(pids: number[], spanMs: number | null): ProcessUse {
    const now = new Map<number, Usage>();
    let ownTicks = 0;
    let pages = 0;
    for (const pid of pids) {
      const fields = statFields(pid);
      if (fields === null) continue;
      const usage = usageOf(fields);
      now.set(pid, usage);
      ownTicks += Math.max(0, usage.ownTicks - (this.before.get(pid)?.ownTicks ?? 0));
      pages += usage.pages;
    }
    // The total drops when a process is reaped from outside the set. The survivors' own time holds even then.
    const ticks = this.withReaped ? Math.max(ownTicks, totalTicks(now) - totalTicks(this.before)) : ownTicks;
    this.before = now;
    if (now.size === 0) return { cpu_percent: null, memory_rss_mb: null };
    return {
      cpu_percent: spanMs === null ? null : cpuPercentOf(ticks, spanMs),
      memory_rss_mb: residentMbOf(pages),
    };
  }
}

function totalTicks(usages: Map<number, Usage>): number {
  return [...usages.values()].reduce((sum, { ownTicks, reapedTicks }) => sum + ownTicks + reapedTicks, 0);
}

export function cpuPercentOf(ticks: number, spanMs: number): number {
  return tenths(((ticks * TICK_MS) / spanMs) * 100);
}

export function residentMbOf(pages: number): number | null {
  return mebibytes(pages * PAGE_BYTES);
}

/** Interprets the result of `statFields`. */
export function usageOf(fields: string[]): Usage {
  const at = (index: number): number => Number(fields[index]);
  return { ownTicks: at(11) + at(12), reapedTicks: at(13) + at(14), pages: at(21) };
}
