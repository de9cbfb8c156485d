import { cpuCurrentLoad } from 'systeminformation/cpu-current-load';
import { mem } from 'systeminformation/linux/mem';
import type { HostUse, ProcessUse } from '../../protocol/gpus.js';
import { monotonicMs } from '../../util/clock.js';
import { mebibytes, tenths } from '../../util/nullable-math.js';
import { ProcessMeter, SHORTEST_SPAN_MS } from './process-meter.js';
import { TreeFinder } from './tree-finder.js';

/** Measures the CPU and memory of the host, the engine and the tagged trees. CPU is a mean since the last read. */
export class HostMeter {
  private readonly finder: TreeFinder | null;
  private readonly engine = new ProcessMeter(false);
  private meters = new Map<number, ProcessMeter>();
  private last: { atMs: number; use: MachineUse } | null = null;

  constructor(
    private readonly enginePid: number,
    withTrees: boolean,
    /** Once the CPU's load is known, a read that comes sooner than this repeats the last answer. */
    private readonly intervalMs = 0,
  ) {
    this.finder = withTrees ? new TreeFinder(enginePid) : null;
  }

  async read(): Promise<MachineUse> {
    const atMs = monotonicMs();
    const spanMs = this.last && atMs - this.last.atMs;
    // Within 200 ms, systeminformation would also repeat its last answer.
    const shortestMs = Math.max(SHORTEST_SPAN_MS, this.last?.use.host.cpu_percent === null ? 0 : this.intervalMs);
    if (this.last && atMs - this.last.atMs < shortestMs) return this.last.use;
    const meters = new Map<number, ProcessMeter>();
    const trees = [...(this.finder?.find() ?? [])].map(([treeTag, pids]) => {
      const meter = this.meters.get(treeTag) ?? new ProcessMeter(true);
      meters.set(treeTag, meter);
      return { treeTag, ...meter.read(pids, spanMs) };
    });
    this.meters = meters;
    const engine = this.engine.read([this.enginePid], spanMs);
    this.last = { atMs, use: { host: await readHost(spanMs === null), engine, trees } };
    return this.last.use;
  }
}

async function readHost(isFirst: boolean): Promise<HostUse> {
  const [{ currentLoad }, memory] = await Promise.all([cpuCurrentLoad(), mem()]);
  // Where /proc/meminfo cannot be read, the library answers that nothing is available.
  const usedBytes = memory.available ? memory.total - memory.available : null;
  return {
    // The first answer is the mean since the machine started.
    cpu_percent: isFirst || !Number.isFinite(currentLoad) ? null : tenths(Math.min(100, Math.max(0, currentLoad))),
    memory_rss_mb: mebibytes(usedBytes),
    memory_percent: usedBytes === null ? null : tenths((usedBytes / memory.total) * 100),
    memory_total_mb: mebibytes(memory.total || null),
  };
}

export interface TreeUse extends ProcessUse {
  treeTag: number;
}

export interface MachineUse {
  host: HostUse;
  engine: ProcessUse;
  trees: TreeUse[];
}
