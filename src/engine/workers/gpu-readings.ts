import { isInUse, isUseUnknown } from '../telemetry/gpu/device-use.js';
import type { GpuDevice } from '../telemetry/gpu/source.js';
import { nowMs } from '../util/clock.js';

/** A job starts only on a reading that is younger than this. */
const FRESH_MS = 300;

interface Sampler {
  latestDevices(): { devices: GpuDevice[]; atMs: number } | null;
  probe(): Promise<unknown>;
}

/** Tells how the GPUs are used, by the session's own jobs and by others. */
export class GpuReadings {
  private probing = false;
  private probeFailed = false;

  constructor(private readonly sampler: Sampler) {}

  /** Returns `null` if the GPU cannot be read now. */
  useOf(gpu: number): GpuUse | null {
    const device = this.sampler.latestDevices()?.devices.find(({ id }) => id === gpu);
    return device === undefined || isUseUnknown(device) ? null : useOf(device);
  }

  /** Asks for a new reading if the latest is too old to start a job on. It is `failed` if none could be had. */
  freshness(): 'fresh' | 'pending' | 'failed' {
    if (nowMs() - (this.sampler.latestDevices()?.atMs ?? 0) < FRESH_MS) return 'fresh';
    if (!this.probing) void this.probe();
    return this.probeFailed ? 'failed' : 'pending';
  }

  private async probe(): Promise<void> {
    this.probing = true;
    this.probeFailed = (await this.sampler.probe()) === null;
    this.probing = false;
  }
}

export interface GpuUse {
  totalMb: number | null;
  ownMb: number;
  /** Memory that cannot be traced to the session's own processes counts as others'. */
  othersMb: number;
  /** Nobody outside the session works on it. */
  isFree: boolean;
}

export function useOf(device: GpuDevice): GpuUse {
  const own = device.processes?.filter(({ owner }) => owner?.worker) ?? [];
  const others = device.processes?.filter((each) => !own.includes(each)) ?? null;
  const ownMb = own.reduce((sum, { memoryMb }) => sum + (memoryMb ?? 0), 0);
  const listedMb = others?.reduce((sum, { memoryMb }) => sum + (memoryMb ?? 0), 0) ?? 0;
  const othersMb = device.memoryUsedMb === null ? listedMb : Math.max(0, device.memoryUsedMb - ownMb);
  const utilPercent = own.length > 0 ? null : device.utilPercent;
  return {
    totalMb: device.memoryTotalMb,
    ownMb,
    othersMb,
    isFree: !isInUse({ ...device, processes: others, memoryUsedMb: othersMb, utilPercent }),
  };
}
