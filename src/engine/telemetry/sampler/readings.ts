import { type GpuSample, type GpuStatus, isUnreadable, type ResourceReading } from '../../protocol/gpus.js';
import { fromMonotonic } from '../../util/clock.js';
import { EnergyMeter } from '../gpu/energy.js';
import { carryPeaks, mergeSubsamples } from '../gpu/merge.js';
import { type GpuDevice, unknownDevice } from '../gpu/source.js';
import type { MachineUse } from '../host/host-meter.js';
import type { Subsample } from './messages.js';
import { type TreePeak, treePeaks, workerUses } from './worker-use.js';

export interface ReadingOptions {
  /** The worker whose process tree carries this mark, if it is one of ours. */
  workerOf?(treeTag: number): string | null;
  /** `treePeaks` has each marked tree that held a known amount of GPU memory in a subsample of the reading. */
  onReading?(reading: ResourceReading, treePeaks: TreePeak[]): void;
}

const UNKNOWN_MACHINE: MachineUse = {
  host: { cpu_percent: null, memory_rss_mb: null, memory_percent: null, memory_total_mb: null },
  engine: { cpu_percent: null, memory_rss_mb: null },
  trees: [],
};

/** Groups subsamples into readings, and keeps each GPU's latest values, its peaks and its energy. */
export class Readings {
  /** The last reading, until the flow is interrupted. */
  fresh: ResourceReading | null = null;
  private simulated = false;
  private pending: GpuDevice[][] = [];
  private lastStampMs = 0;
  private readonly meters = new Map<number, EnergyMeter>();
  private readonly byId = new Map<number, GpuStatus>();

  constructor(private readonly options: ReadingOptions) {}

  get statuses(): GpuStatus[] {
    return [...this.byId.values()];
  }

  /** A card that a restarted driver no longer lists stays, with its peaks. */
  setCards(cards: GpuDevice[], simulated: boolean): void {
    this.simulated = simulated;
    for (const { id } of cards) if (!this.meters.has(id)) this.meters.set(id, new EnergyMeter());
  }

  add({ gpus, monotonicMs }: Subsample): void {
    for (const [id, meter] of this.meters)
      meter.add(gpus?.find((card) => card.id === id) ?? unknownDevice(id), monotonicMs);
    for (const card of gpus ?? []) {
      // Asked now, because the tree may be forgotten by the end of the reading.
      for (const { owner } of card.processes ?? []) if (owner) owner.worker = this.workerOf(owner.treeTag);
    }
    this.pending.push(gpus ?? []);
    this.lastStampMs = monotonicMs;
  }

  samplesOf(subsamples: GpuDevice[][]): GpuSample[] {
    const cards = subsamples.flat();
    return [...this.meters.keys()].map((gpu_id) => {
      const own = cards.filter(({ id }) => id === gpu_id);
      const name = own.at(-1)?.name ?? this.byId.get(gpu_id)?.name ?? null;
      return mergeSubsamples({ gpu_id, name, simulated: this.simulated }, own);
    });
  }

  /** Delivers the subsamples so far as one reading. */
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

  /** The child has fallen silent. What it had sent is delivered. */
  interrupt(): void {
    if (this.pending.some((cards) => cards.length > 0)) this.flush(UNKNOWN_MACHINE);
    this.pending = [];
    this.fresh = null;
    for (const meter of this.meters.values()) meter.interrupt();
  }

  private workerOf(treeTag: number | null): string | null {
    return treeTag === null ? null : (this.options.workerOf?.(treeTag) ?? null);
  }
}
