import type { Reservations } from '../hosts/gpu-reservations.js';
import type { Prepared } from '../plan/plan.js';
import { deviceId } from '../telemetry/gpu/source.js';
import type { GpuAllocator } from '../workers/gpu-allocator.js';
import { GpuPool } from '../workers/gpu-pool.js';
import type { GpuReadings } from '../workers/gpu-readings.js';
import { PinnedGpus } from '../workers/pinned-gpus.js';

/** Returns `null` if the workers have no GPUs that can be read, or if a grid keeps them through its restarts. */
export function makeAllocator(
  { plan, gpuDevices, secrets }: Prepared,
  readings: GpuReadings,
  reservations: Reservations,
): GpuAllocator | null {
  if (gpuDevices.length === 0 || plan.grid || (plan.simulated && !plan.gpu_pool)) return null;
  const devices = plan.workers.gpus.map((ids) =>
    ids.flatMap((id) => gpuDevices.find((each) => deviceId(each) === id) ?? []),
  );
  if (plan.gpu_pool)
    return new GpuPool({ devices: devices.flat(), readings, reservations, maxGpus: plan.gpu_pool.max_gpus });
  return new PinnedGpus({ devices, readings, reservations, share: secrets.settings['share-gpus'] ?? false });
}
