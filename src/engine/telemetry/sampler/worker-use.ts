import type { GpuSample, WorkerUse } from '../../protocol/gpus.js';
import { totalOf } from '../../util/nullable-math.js';
import type { GpuDevice } from '../gpu/source.js';
import type { TreeUse } from '../host/host-meter.js';

export interface TreePeak {
  treeTag: number;
  gpuMemoryMb: number;
}

/** Each marked tree's highest GPU memory in any one subsample, summed over its processes and cards. */
export function treePeaks(subsamples: GpuDevice[][]): TreePeak[] {
  const peaks = new Map<number, number>();
  for (const cards of subsamples) {
    const sums = new Map<number, number>();
    for (const { owner, memoryMb } of cards.flatMap(({ processes }) => processes ?? [])) {
      if (owner && owner.treeTag !== null && memoryMb !== null)
        sums.set(owner.treeTag, (sums.get(owner.treeTag) ?? 0) + memoryMb);
    }
    for (const [treeTag, memoryMb] of sums) peaks.set(treeTag, Math.max(peaks.get(treeTag) ?? 0, memoryMb));
  }
  return [...peaks].map(([treeTag, gpuMemoryMb]) => ({ treeTag, gpuMemoryMb }));
}

/** What each worker with a living process uses, over all of its trees. */
export function workerUses(
  trees: TreeUse[],
  gpus: GpuSample[],
  workerOf: (treeTag: number) => string | null,
): WorkerUse[] {
  const named = trees.map((tree) => ({ ...tree, worker: workerOf(tree.treeTag) }));
  const processes = gpus.flatMap((gpu) => gpu.processes ?? []);
  // Holding nothing is known only if every card's processes are known, and whose they are.
  const seesAll = gpus.length > 0 && gpus.every((gpu) => gpu.processes?.every(({ user }) => user !== null));
  return [...new Set([...named, ...processes].flatMap(({ worker }) => worker ?? []))]
    .sort((a, b) => a.length - b.length || (a < b ? -1 : 1))
    .map((id) => {
      const own = named.filter(({ worker }) => worker === id);
      const held = processes.filter(({ worker }) => worker === id).map(({ memory_used_mb }) => memory_used_mb);
      return {
        id,
        cpu_percent: totalOf(own.map(({ cpu_percent }) => cpu_percent)),
        memory_rss_mb: totalOf(own.map(({ memory_rss_mb }) => memory_rss_mb)),
        gpu_memory_mb: held.length === 0 && seesAll ? 0 : totalOf(held),
      };
    });
}
