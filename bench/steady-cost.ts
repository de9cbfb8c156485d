import { statSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { nowMs } from './clock.js';
import { short, sum } from './numbers.js';
import { cpuSOf, descendants, residentMb } from './proc.js';
import type { Rig } from './rig.js';
import type { Terminal } from './terminal.js';

/** What a full-screen command costs once it has started. A kilobyte is 10^3 bytes and a megabyte 10^6. */
export interface SteadyCost {
  cpuPercent: number;
  kbPerS: number;
  /** The sum over its processes, at the end of the span. */
  residentMb: number;
  spanS: number;
}

/**
 * Measures the processes beneath the meter with this PID, and their output, for a minute. V8 compacts each heap about
 * 8 s after the start. That cost is included, and would distort a much shorter span.
 */
export async function measureSteadyCost(rig: Rig, pid: number, { recordPath }: Terminal): Promise<SteadyCost> {
  const read = (): { atMs: number; cpuS: number; bytes: number } => ({
    atMs: nowMs(),
    cpuS: treeCpuS(pid),
    bytes: statSync(recordPath).size,
  });
  await sleep(rig.size(3000, 1000));
  const first = read();
  await sleep(rig.size(60_000, 5000));
  const last = read();
  const spanS = (last.atMs - first.atMs) / 1000;
  return {
    cpuPercent: ((last.cpuS - first.cpuS) / spanS) * 100,
    kbPerS: (last.bytes - first.bytes) / spanS / 1000,
    residentMb: sum(descendants(pid).map((each) => residentMb(each))),
    spanS,
  };
}

export function describeCost({ cpuPercent, kbPerS, residentMb }: SteadyCost): string {
  return `${short(cpuPercent)}% of a core, ${short(kbPerS)} KB/s, ${short(residentMb)} MB resident`;
}

export function treeCpuS(root: number): number {
  return sum([root, ...descendants(root)].map(cpuSOf));
}
