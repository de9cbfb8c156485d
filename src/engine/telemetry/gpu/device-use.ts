import { IDLE_GPU_MB, type ProcessRole, roleByName, TRIVIAL_PROCESS_MB } from '../../protocol/gpus.js';
import type { DeviceProcess, GpuDevice, GpuInventory } from './source.js';

/** Desktop programs hold less memory than this. One that also computes could be a small job, so its limit is lower. */
const DESKTOP_MB = { drawsOnly: 1024, alsoComputes: 512 };
/** A desktop or an idle MPS server does not load a GPU this much. */
const WORKING_PERCENT = 50;
/** The graphics built into an AMD processor get 512 MiB to 2 GiB of the host's memory. */
const INTEGRATED_MB = 2048;

export function roleOf({ owner, graphics, alsoGraphics, memoryMb }: DeviceProcess): ProcessRole | undefined {
  const isDesktop = graphics
    ? (memoryMb ?? 0) < DESKTOP_MB.drawsOnly
    : alsoGraphics && memoryMb !== null && memoryMb < DESKTOP_MB.alsoComputes;
  return roleByName(owner?.command ?? null) ?? (isDesktop ? 'desktop' : undefined);
}

export function isUseUnknown({ processes, memoryUsedMb }: GpuDevice): boolean {
  return processes === null && memoryUsedMb === null;
}

export function isInUse({ processes, memoryUsedMb, utilPercent, unifiedMemory }: GpuDevice): boolean {
  const listed = processes ?? [];
  if (listed.some(isWork)) return true;
  if (listed.some(({ graphics }) => !graphics) && (utilPercent ?? 0) >= WORKING_PERCENT) return true;
  // Unified memory is the host's, so its use says nothing of the GPU.
  if (unifiedMemory) return false;
  // A container hides other people's processes, but not their memory.
  const desktopMb = listed.reduce((sum, each) => sum + (roleOf(each) === 'desktop' ? (each.memoryMb ?? 0) : 0), 0);
  return (memoryUsedMb ?? 0) - desktopMb > IDLE_GPU_MB;
}

/** The integrated graphics of an AMD processor have too little memory for a worker. */
export function isIntegrated(kind: GpuInventory['kind'], { memoryTotalMb }: GpuDevice): boolean {
  return kind === 'amd' && memoryTotalMb !== null && memoryTotalMb <= INTEGRATED_MB;
}

/** The size also recognises an idle MPS server whose name cannot be read, as in a container. */
function isWork(each: DeviceProcess): boolean {
  return roleOf(each) === undefined && (each.memoryMb ?? TRIVIAL_PROCESS_MB) >= TRIVIAL_PROCESS_MB;
}
