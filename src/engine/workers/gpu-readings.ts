import { type GpuId, gpuHost, gpuIndex } from '../protocol/gpu-id.js';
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
  private readonly probing = new Set<Sampler>();
  private readonly failed = new Set<Sampler>();

  constructor(private readonly samplerOn: (host: string | undefined) => Sampler) {}

  /** Returns `null` if the GPU cannot be read now. */
  useOf(gpu: GpuId): GpuUse | null {
    const device = this.samplerOn(gpuHost(gpu))
      .latestDevices()
      ?.devices.find(({ id }) => id === gpuIndex(gpu));
    return device === undefined || isUseUnknown(device) ? null : useOf(device);
  }

  /** Asks a host for a new reading if its latest is too old to start a job on. It is `failed` if none could be had. */
  freshness(host: string | undefined): 'fresh' | 'pending' | 'failed' {
    const sampler = this.samplerOn(host);
    if (nowMs() - (sampler.latestDevices()?.atMs ?? 0) < FRESH_MS) return 'fresh';
    if (!this.probing.has(sampler)) void this.probe(sampler);
    return this.failed.has(sampler) ? 'failed' : 'pending';
  }

  private async probe(sampler: Sampler): Promise<void> {
    this.probing.add(sampler);
    if ((await sampler.probe()) === null) this.failed.add(sampler);
    else this.failed.delete(sampler);
    this.probing.delete(sampler);
  }
}

interface GpuUse {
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
