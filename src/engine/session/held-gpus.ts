import { type GpuId, gpuIdOf } from '../protocol/gpu-id.js';
import type { ResourceReading } from '../protocol/gpus.js';
import type { Session } from './session.js';

/** Returns the GPUs that a session of jobs has now, or `null` if it has left none of its GPUs to others. */
export function heldGpus(
  { parts, placement, inFlight, workers, closing }: Session,
  { gpus }: ResourceReading,
): GpuId[] | null {
  if (parts.plan.gpu_pool) return inFlight.gpus();
  if (placement === null || closing) return null;
  const gpusOf = (down: boolean): GpuId[] =>
    workers.flatMap(({ index, isDown, desiredUp }) =>
      (isDown && !desiredUp) === down ? (parts.plan.workers.gpus[index] ?? []) : [],
    );
  const lent = gpusOf(true).filter((gpu) => !gpusOf(false).includes(gpu));
  return lent.length === 0 ? null : gpus.map(gpuIdOf).filter((gpu) => !lent.includes(gpu));
}
