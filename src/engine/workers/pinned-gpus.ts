import type { Reservations } from '../hosts/gpu-reservations.js';
import type { GpuId } from '../protocol/gpu-id.js';
import { deviceId, type GpuDevice } from '../telemetry/gpu/source.js';
import { formatMemory } from '../util/format.js';
import type { GpuAllocator, GpuGrant, GrantRequest } from './gpu-allocator.js';
import { type GpuReadings, useOf } from './gpu-readings.js';
import type { Worker } from './worker.js';

/** A GPU counts as filled once others have taken this share of its memory. */
const FILLED_SHARE = 0.1;

interface PinnedParts {
  /** Each worker's GPUs, as they were when the session started. */
  devices: GpuDevice[][];
  readings: Pick<GpuReadings, 'useOf' | 'freshness'>;
  reservations: Reservations;
  /** The user has allowed GPUs that are in use. */
  share: boolean;
}

/** Each worker has GPUs of its own. It starts no job while someone else has filled or reserved one of them. */
export class PinnedGpus implements GpuAllocator {
  /** The least memory that others have had on each GPU. The user has accepted what was there at the start. */
  private readonly acceptedMb = new Map<GpuId, number>();
  /** Another session had these GPUs when the user named them. */
  private readonly unreserved = new Set<GpuId>();

  constructor(private readonly parts: PinnedParts) {
    for (const device of parts.devices.flat()) {
      this.acceptedMb.set(deviceId(device), useOf(device).othersMb);
      if (!parts.reservations.holds(deviceId(device))) this.unreserved.add(deviceId(device));
    }
  }

  grant({ workers, mayRun }: GrantRequest): GpuGrant | null {
    const worker = workers.find((each) => mayRun(each) && this.obstacleOf(each) === null);
    if (worker === undefined) return null;
    const freshness = this.parts.share
      ? []
      : this.devicesOf(worker).map(({ host }) => this.parts.readings.freshness(host));
    if (freshness.includes('pending')) return null;
    if (this.reclaim(worker).length > 0) return null;
    return { gpus: this.devicesOf(worker).map(deviceId), workers: [worker], memoryMb: null };
  }

  giveBack(): void {
    // The worker keeps its GPUs for its next job.
  }

  /** All jobs need the same, so none gains by overtaking another. */
  fitsAfterOwnJobs(): boolean {
    return true;
  }

  describeWait(_: unknown, workers: readonly Worker[]): string | null {
    const obstacles = workers.filter(({ samples }) => samples.in_flight === 0).map((each) => this.obstacleOf(each));
    return obstacles.includes(null) ? null : (obstacles[0] ?? null);
  }

  reclaim(worker: Worker): GpuId[] {
    const refused = this.devicesOf(worker).filter((device) => !this.parts.reservations.take(device));
    return refused.map(deviceId).filter((id) => this.needsReservation(id));
  }

  releaseUnused(workers: readonly Worker[], isNeeded: (worker: Worker) => boolean): void {
    const needed = new Set(workers.filter(isNeeded).flatMap((worker) => this.devicesOf(worker).map(deviceId)));
    this.parts.reservations.keepOnly((gpu) => needed.has(gpu));
  }

  private obstacleOf(worker: Worker): string | null {
    // In a container, the memory of the worker's own jobs cannot be told from others'.
    if (this.parts.share || worker.samples.in_flight > 0) return null;
    for (const device of this.devicesOf(worker)) {
      const id = deviceId(device);
      if (this.needsReservation(id) && !this.parts.reservations.isAvailable(device))
        return `for GPU ${id}, which another benchtop session has reserved`;
      const use = this.parts.readings.useOf(id);
      if (use === null || use.totalMb === null) continue;
      const acceptedMb = Math.min(this.acceptedMb.get(id) ?? 0, use.othersMb);
      this.acceptedMb.set(id, acceptedMb);
      if (!use.isFree && use.othersMb - acceptedMb > FILLED_SHARE * use.totalMb)
        return `for GPU ${id}, where others now use ${formatMemory(use.othersMb)}`;
    }
    return null;
  }

  private needsReservation(gpu: GpuId): boolean {
    return !this.parts.share && !this.unreserved.has(gpu);
  }

  private devicesOf({ index }: Worker): GpuDevice[] {
    return this.parts.devices[index] ?? [];
  }
}
