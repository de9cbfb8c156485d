import type { Reservations } from '../hosts/gpu-reservations.js';
import type { GpuNeed } from '../protocol/jobs.js';
import { deviceId, type GpuDevice } from '../telemetry/gpu/source.js';
import { nowMs } from '../util/clock.js';
import { formatMemory } from '../util/format.js';
import type { GpuAllocator, GpuGrant, GrantRequest } from './gpu-allocator.js';
import type { GpuReadings } from './gpu-readings.js';
import type { Worker } from './worker.js';

/** For this long after a job has ended, a reading may still show its memory. */
const LINGER_MS = 2000;

interface PoolParts {
  /** Each worker stands for one of these GPUs, in the same order. */
  devices: GpuDevice[];
  readings: Pick<GpuReadings, 'useOf' | 'freshness'>;
  reservations: Pick<Reservations, 'take' | 'isAvailable' | 'keepOnly'>;
  maxGpus: number;
}

/** Gives each job GPUs as it starts, and takes them back when it ends. Jobs that declare their memory share GPUs. */
export class GpuPool implements GpuAllocator {
  private readonly grants = new Set<GpuGrant>();
  private readonly returnedMs = new Map<Worker, number>();

  constructor(private readonly parts: PoolParts) {}

  grant({ need, workers, mayRun }: GrantRequest): GpuGrant | null {
    const chosen = this.choose(need, workers, [...this.grants], mayRun);
    const runner = chosen?.find(mayRun);
    if (!chosen || !runner || this.parts.readings.freshness(this.deviceOf(runner).host) !== 'fresh') return null;
    // If another session wins one of them now, `releaseUnused` gives the others back.
    if (!chosen.every((worker) => this.parts.reservations.take(this.deviceOf(worker)))) return null;
    const grant: GpuGrant = {
      gpus: chosen.map((worker) => deviceId(this.deviceOf(worker))),
      workers: [runner, ...chosen.filter((worker) => worker !== runner)],
      memoryMb: need.memory_mb,
    };
    this.grants.add(grant);
    return grant;
  }

  giveBack(grant: GpuGrant): void {
    this.grants.delete(grant);
    for (const worker of grant.workers) this.returnedMs.set(worker, nowMs());
  }

  fitsAfterOwnJobs(need: GpuNeed, workers: readonly Worker[]): boolean {
    return this.choose(need, workers, null) !== null;
  }

  describeWait(need: GpuNeed, workers: readonly Worker[]): string | null {
    const grants = [...this.grants];
    if (this.choose(need, workers, grants) !== null) return null;
    const { gpus, memory_mb: memoryMb } = need;
    if (this.parts.devices.every((device) => this.parts.readings.useOf(deviceId(device)) === null))
      return 'for the GPUs to be readable again';
    if (workers.length < gpus) return 'for a worker to be resumed';
    const areEnough = (some: Worker[]): boolean => this.byHost(some).some((each) => each.length >= gpus);
    const isCapped = areEnough(this.fitting(need, workers, grants));
    if (isCapped) return `for a job to end, since --max-gpus is ${this.parts.maxGpus}`;
    const count = gpus === 1 ? 'a' : gpus;
    const noun = gpus === 1 ? 'GPU' : `GPUs${this.parts.devices[0]?.host === undefined ? '' : ' of one node'}`;
    const wanted = memoryMb === null ? `${count} free ${noun}` : `${count} ${noun} with ${formatMemory(memoryMb)} free`;
    const isReserved = areEnough(this.fitting(need, workers, grants, () => true));
    return `for ${wanted}${isReserved ? ' that no other session has reserved' : ''}`;
  }

  reclaim(): number[] {
    return [];
  }

  releaseUnused(): void {
    const granted = new Set([...this.grants].flatMap(({ gpus }) => gpus));
    this.parts.reservations.keepOnly((gpu) => granted.has(gpu));
  }

  /** With `grants` as `null`, it chooses as if the session's own jobs had ended. */
  private choose(
    need: GpuNeed,
    workers: readonly Worker[],
    grants: GpuGrant[] | null,
    mayRun: (worker: Worker) => boolean = () => true,
  ): Worker[] | null {
    const inUse = new Set(grants?.flatMap((grant) => grant.workers));
    const fitting = this.fitting(need, workers, grants).sort((a, b) => Number(mayRun(b)) - Number(mayRun(a)));
    for (const onHost of this.byHost(fitting)) {
      let spare = this.parts.maxGpus - inUse.size;
      const chosen = onHost.filter((worker) => inUse.has(worker) || spare-- > 0).slice(0, need.gpus);
      if (chosen.length === need.gpus) return chosen.sort((a, b) => a.index - b.index);
    }
    return null;
  }

  /** A job's GPUs are all on one host. Hosts are filled in turn, which keeps whole ones free for large jobs. */
  private byHost(workers: Worker[]): Worker[][] {
    const groups = new Map<string | undefined, Worker[]>();
    for (const worker of workers) {
      const { host } = this.deviceOf(worker);
      groups.set(host, [...(groups.get(host) ?? []), worker]);
    }
    return [...groups.values()];
  }

  /** Returns the workers on whose GPUs the job fits. Free GPUs come first, since a job runs fastest alone. */
  private fitting(
    { memory_mb: needMb }: GpuNeed,
    workers: readonly Worker[],
    grants: GpuGrant[] | null,
    isAvailable = (device: GpuDevice): boolean => this.parts.reservations.isAvailable(device),
  ): Worker[] {
    const { readings } = this.parts;
    const offers = workers.flatMap((worker) => {
      const device = this.deviceOf(worker);
      const use = readings.useOf(deviceId(device));
      const sharers = grants?.filter((grant) => grant.workers.includes(worker)) ?? [];
      if (use === null || sharers.some(({ memoryMb }) => memoryMb === null)) return [];
      // In a container, the session's own jobs cannot be told from others' processes.
      const mayBeOwn = grants === null && use.ownMb === 0 && this.isOrWasJustGranted(worker);
      const declaredMb = sharers.reduce((sum, { memoryMb }) => sum + (memoryMb ?? 0), 0);
      const ownMb = sharers.length === 0 ? 0 : Math.max(use.ownMb, declaredMb);
      const fits =
        needMb === null || use.totalMb === null
          ? use.isFree && sharers.length === 0
          : use.othersMb + ownMb + needMb <= use.totalMb;
      const crowd = sharers.length + (use.isFree ? 0 : 0.5);
      return (fits || mayBeOwn) && isAvailable(device) ? { worker, crowd } : [];
    });
    return offers.sort((a, b) => a.crowd - b.crowd || a.worker.index - b.worker.index).map(({ worker }) => worker);
  }

  private isOrWasJustGranted(worker: Worker): boolean {
    if ([...this.grants].some(({ workers }) => workers.includes(worker))) return true;
    return nowMs() - (this.returnedMs.get(worker) ?? 0) < LINGER_MS;
  }

  private deviceOf({ index }: Worker): GpuDevice {
    return this.parts.devices[index] as GpuDevice;
  }
}
