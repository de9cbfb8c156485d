import {
  type GpuSample,
  type GpuStatus,
  isUnreadable,
  type ResourceReading,
  UNKNOWN_HOST_USE,
  type WorkerUse,
} from '../../protocol/gpus.js';
import type { ProcessDetail } from '../../protocol/processes.js';
import { fromMonotonic } from '../../util/clock.js';
import { totalOf } from '../../util/nullable-math.js';
import { EnergyMeter } from '../gpu/energy.js';
import { carryPeaks, mergeSubsamples } from '../gpu/merge.js';
import { type GpuDevice, unknownDevice } from '../gpu/source.js';
import type { MachineUse, TreeUse } from '../host/host-meter.js';
import type { Subsample } from './messages.js';

export interface ReadingOptions {
  workerOf?(treeTag: number): string | null;
  /** `treePeaks` lists each tagged tree that held a known amount of GPU memory during the reading. */
  onReading?(reading: ResourceReading, treePeaks: TreePeak[]): void;
}

const UNKNOWN_MACHINE: MachineUse = {
  host: UNKNOWN_HOST_USE,
  engine: { cpu_percent: null, memory_rss_mb: null },
  trees: [],
};

/** Groups subsamples into readings, and keeps each GPU's latest values, its peaks and its energy. */
export class Readings {
  fresh: ResourceReading | null = null;
  /** The details are no part of a reading, because sessions store their readings. */
  details: ProcessDetail[] = [];
  latestDevices: { devices: GpuDevice[]; atMs: number } | null = null;
  private simulated = false;
  private pending: GpuDevice[][] = [];
  private lastStampMs = 0;
  private readonly meters = new Map<number, EnergyMeter>();
  private readonly byId = new Map<number, GpuStatus>();

  constructor(private readonly options: ReadingOptions) {}

  get statuses(): GpuStatus[] {
    return [...this.byId.values()];
  }

  /** A GPU that a restarted driver no longer lists stays, with its peaks. */
  setDevices(devices: GpuDevice[], simulated: boolean): void {
    this.simulated = simulated;
    for (const { id } of devices) if (!this.meters.has(id)) this.meters.set(id, new EnergyMeter());
  }

  add({ gpus, monotonicMs, details, earlier }: Subsample): void {
    for (const subsample of earlier ?? []) this.add(subsample);
    this.details = details ?? this.details;
    for (const [id, meter] of this.meters)
      meter.add(gpus?.find((device) => device.id === id) ?? unknownDevice(id), monotonicMs);
    for (const device of gpus ?? []) {
      // The worker is resolved now, because the tree may be forgotten by the end of the reading.
      for (const { owner } of device.processes ?? []) if (owner) owner.worker = this.workerOf(owner.treeTag);
    }
    this.pending.push(gpus ?? []);
    if (gpus !== null) this.latestDevices = { devices: gpus, atMs: fromMonotonic(monotonicMs) };
    this.lastStampMs = monotonicMs;
  }

  samplesOf(subsamples: GpuDevice[][]): GpuSample[] {
    const devices = subsamples.flat();
    return [...this.meters.keys()].map((gpu_id) => {
      const own = devices.filter(({ id }) => id === gpu_id);
      const name = own.at(-1)?.name ?? this.byId.get(gpu_id)?.name ?? null;
      return mergeSubsamples({ gpu_id, name, simulated: this.simulated }, own);
    });
  }

  flush({ host, engine, trees }: MachineUse): void {
    const subsamples = this.pending;
    this.pending = [];
    const gpus = this.samplesOf(subsamples);
    for (const gpu of gpus) {
      gpu.energy_j = this.meters.get(gpu.gpu_id)?.endReading(!isUnreadable(gpu)) ?? null;
      this.byId.set(gpu.gpu_id, carryPeaks(gpu, this.byId.get(gpu.gpu_id)));
    }
    const workers = workerUses(trees, gpus, (treeTag) => this.workerOf(treeTag));
    this.fresh = { timestamp: fromMonotonic(this.lastStampMs) / 1000, ...host, gpus, workers, engine };
    this.options.onReading?.(this.fresh, treePeaks(subsamples));
  }

  /** Delivers what the sampler had sent before it hung or crashed. */
  interrupt(): void {
    if (this.pending.some((devices) => devices.length > 0)) this.flush(UNKNOWN_MACHINE);
    this.pending = [];
    this.fresh = null;
    this.details = [];
    for (const meter of this.meters.values()) meter.interrupt();
  }

  private workerOf(treeTag: number | null): string | null {
    return treeTag === null ? null : (this.options.workerOf?.(treeTag) ?? null);
  }
}

export interface TreePeak {
  treeTag: number;
  gpuMemoryMb: number;
}

/** Returns each tagged tree's highest GPU memory in any one subsample, summed over its processes and GPUs. */
export function treePeaks(subsamples: GpuDevice[][]): TreePeak[] {
  const peaks = new Map<number, number>();
  for (const devices of subsamples) {
    const sums = new Map<number, number>();
    for (const { owner, memoryMb } of devices.flatMap(({ processes }) => processes ?? [])) {
      if (owner && owner.treeTag !== null && memoryMb !== null)
        sums.set(owner.treeTag, (sums.get(owner.treeTag) ?? 0) + memoryMb);
    }
    for (const [treeTag, memoryMb] of sums) peaks.set(treeTag, Math.max(peaks.get(treeTag) ?? 0, memoryMb));
  }
  return [...peaks].map(([treeTag, gpuMemoryMb]) => ({ treeTag, gpuMemoryMb }));
}

function workerUses(trees: TreeUse[], gpus: GpuSample[], workerOf: (treeTag: number) => string | null): WorkerUse[] {
  const named = trees.map((tree) => ({ ...tree, worker: workerOf(tree.treeTag) }));
  const processes = gpus.flatMap((gpu) => gpu.processes ?? []);
  // Zero use is certain only if every GPU's processes and their owners are known.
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
