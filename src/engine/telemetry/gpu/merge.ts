import type { GpuProcess, GpuSample } from '../../protocol/gpus.js';
import { highestOf, meanOf } from '../../util/nullable-math.js';
import { roleOf } from './device-use.js';
import type { DeviceProcess, GpuDevice } from './source.js';

/** Merges one GPU's subsamples, oldest first. Means and peaks skip unknown values. `EnergyMeter` adds the energy. */
export function mergeSubsamples(
  identity: Pick<GpuSample, 'gpu_id' | 'name' | 'simulated'>,
  subsamples: GpuDevice[],
): GpuSample {
  const all = <Key extends keyof GpuDevice>(key: Key): GpuDevice[Key][] => subsamples.map((device) => device[key]);
  const last = subsamples.at(-1);
  const reasons = all('throttleReasons').filter((value) => value !== null);
  return {
    ...identity,
    util_percent: meanOf(all('utilPercent')),
    memory_used_mb: last?.memoryUsedMb ?? null,
    memory_total_mb: all('memoryTotalMb').findLast((value) => value !== null) ?? null,
    peak_util_percent: highestOf(all('utilPercent')),
    peak_memory_used_mb: highestOf(all('memoryUsedMb')),
    power_w: meanOf(all('powerW')),
    power_limit_w: last?.powerLimitW ?? null,
    energy_j: null,
    temperature_c: last?.temperatureC ?? null,
    sm_clock_mhz: last?.smClockMhz ?? null,
    memory_clock_mhz: last?.memoryClockMhz ?? null,
    throttle_reasons: reasons.length === 0 ? null : [...new Set(reasons.flat())],
    processes: last?.processes?.map(toGpuProcess) ?? null,
    ...(all('unifiedMemory').includes(true) ? { unified_memory: true } : {}),
  };
}

export function carryPeaks(latest: GpuSample, earlier: GpuSample | undefined): GpuSample {
  if (!earlier) return latest;
  return {
    ...latest,
    memory_total_mb: latest.memory_total_mb ?? earlier.memory_total_mb,
    power_limit_w: latest.power_limit_w ?? earlier.power_limit_w,
    energy_j: latest.energy_j ?? earlier.energy_j,
    peak_util_percent: highestOf([latest.peak_util_percent, earlier.peak_util_percent]),
    peak_memory_used_mb: highestOf([latest.peak_memory_used_mb, earlier.peak_memory_used_mb]),
  };
}

function toGpuProcess(listed: DeviceProcess): GpuProcess {
  const { pid, memoryMb, owner } = listed;
  const role = owner?.worker ? undefined : roleOf(listed);
  return {
    pid,
    user: owner?.user ?? null,
    command: owner?.command ?? null,
    memory_used_mb: memoryMb,
    worker: owner?.worker ?? null,
    ...(role ? { role } : {}),
  };
}
