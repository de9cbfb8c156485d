import { setTimeout as sleep } from 'node:timers/promises';
import { type GpuId, gpuIdOf } from '../protocol/gpu-id.js';
import type { GpuSample } from '../protocol/gpus.js';
import type { Warning } from '../protocol/report.js';
import { nowMs } from '../util/clock.js';
import { formatDuration, formatMemory } from '../util/format.js';

/** An idle GPU's memory use may vary by this much. */
export const SLACK_MB = 256;
const POLL_MS = 100;

/** Holds back a grid's next workers until the GPUs are as empty as they were before the last ones started. */
export class MemoryWait {
  private before: GpuSample[] = [];

  constructor(
    private readonly probe: () => Promise<GpuSample[] | null>,
    private readonly warn: (warning: Warning) => void,
    private readonly limitMs = 60_000,
  ) {}

  /** `used` are the GPUs that the last workers had. The wait ends at once if the GPUs cannot be read. */
  async untilBack(used: readonly GpuId[]): Promise<void> {
    const deadlineMs = nowMs() + this.limitMs;
    for (let now = await this.probe(); now !== null; now = await this.probe()) {
      const held = now.find((gpu) => this.isHeld(gpu, used));
      if (held !== undefined && nowMs() < deadlineMs) {
        await sleep(POLL_MS, null, { ref: false });
        continue;
      }
      if (held !== undefined) this.warnOf(held);
      this.before = now;
      return;
    }
  }

  private isHeld(gpu: GpuSample, used: readonly GpuId[]): boolean {
    if (gpu.processes?.some(({ worker }) => worker !== null)) return true;
    const before = this.before.find((each) => gpuIdOf(each) === gpuIdOf(gpu));
    // Unified memory changes with everything on the host, so only the process list is evidence.
    if (!used.includes(gpuIdOf(gpu)) || !before || before.memory_used_mb === null || gpu.unified_memory) return false;
    return unexplainedMb(gpu) - unexplainedMb(before) > SLACK_MB;
  }

  private warnOf(gpu: GpuSample): void {
    this.warn({
      code: 'gpu_memory_held',
      message: `The memory of GPU ${gpuIdOf(gpu)} was still not freed ${formatDuration(this.limitMs)} after a configuration ended, so the next one started with ${formatMemory(gpu.memory_used_mb ?? 0)} in use.\nSee what holds it with benchtop top.`,
    });
  }
}

/** Returns the memory in use, less that of the processes which are known to be someone else's. */
function unexplainedMb({ memory_used_mb: usedMb, processes }: GpuSample): number {
  const others = processes?.filter(({ worker, user }) => worker === null && user !== null) ?? [];
  return (usedMb ?? 0) - others.reduce((sum, each) => sum + (each.memory_used_mb ?? 0), 0);
}
