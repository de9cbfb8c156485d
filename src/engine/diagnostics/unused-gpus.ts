import { type GpuId, gpuIdOf } from '../protocol/gpu-id.js';
import {
  type GpuSample,
  IDLE_GPU_MB,
  isUnreadable,
  type ResourceReading,
  TRIVIAL_PROCESS_MB,
  type UnusedGpus,
} from '../protocol/gpus.js';

/** A job that lasted for fewer readings than this may have used its GPU between them. */
const MIN_READINGS = 3;

interface WorkerUse {
  given: GpuId[];
  seenOn: Set<GpuId>;
  /** The three times cover the worker's completed samples. */
  firstEndedMs: number;
  lastEndedMs: number;
  longestMs: number;
}

interface GpuReadings {
  count: number;
  last: { atMs: number; stage: number } | null;
  longestGapMs: number;
  /** Maps each worker to the first reading after it had completed a sample. */
  afterWorkMs: Map<string, number>;
  /** Some reading showed use that no listed process explains, or did not say who owns the processes. */
  uncertain: boolean;
}

/** Finds the workers of one run that provably never used a GPU that they were given. */
export class GpuUseTracker {
  private readonly workers: Map<string, WorkerUse>;
  private readonly readings = new Map<GpuId, GpuReadings>();

  constructor(
    readonly beganMs: number,
    gpusByWorker: GpuId[][],
  ) {
    const none = { firstEndedMs: Number.POSITIVE_INFINITY, lastEndedMs: 0, longestMs: 0 };
    this.workers = new Map(
      gpusByWorker.map((gpus, index) => [`w${index}`, { given: gpus, seenOn: new Set(), ...none }]),
    );
  }

  addCompleted(worker: string, issuedMs: number, endedMs: number): void {
    const use = this.workers.get(worker);
    if (use === undefined) return;
    use.firstEndedMs = Math.min(use.firstEndedMs, endedMs);
    use.lastEndedMs = Math.max(use.lastEndedMs, endedMs);
    use.longestMs = Math.max(use.longestMs, endedMs - issuedMs);
  }

  /** `stage` is `null` outside the measured time. */
  addReading({ timestamp, gpus }: ResourceReading, stage: number | null): void {
    for (const gpu of gpus) {
      for (const { worker } of gpu.processes ?? []) this.workers.get(worker ?? '')?.seenOn.add(gpuIdOf(gpu));
      if (stage !== null && !isUnreadable(gpu)) this.addGpu(gpu, timestamp * 1000, stage);
    }
  }

  /** `resident` says that one process serves all of a worker's samples, and so stays on its GPU between them. */
  unused(resident: boolean): UnusedGpus[] {
    return [...this.workers].flatMap(([worker, use]) => {
      const gpus = use.given.filter((id) => !use.seenOn.has(id) && this.wouldHaveShown(id, worker, use, resident));
      return gpus.length === 0 ? [] : [{ worker, gpus, all: gpus.length === use.given.length }];
    });
  }

  private wouldHaveShown(id: GpuId, worker: string, use: WorkerUse, resident: boolean): boolean {
    const seen = this.readings.get(id);
    if (seen === undefined || seen.uncertain) return false;
    const readBetweenSamples = (seen.afterWorkMs.get(worker) ?? Number.POSITIVE_INFINITY) <= use.lastEndedMs;
    const readDuringSample =
      seen.count >= MIN_READINGS && seen.longestGapMs > 0 && use.longestMs >= MIN_READINGS * seen.longestGapMs;
    return readDuringSample || (resident && readBetweenSamples);
  }

  private addGpu(gpu: GpuSample, atMs: number, stage: number): void {
    const seen: GpuReadings = this.readings.get(gpuIdOf(gpu)) ?? {
      count: 0,
      last: null,
      longestGapMs: 0,
      afterWorkMs: new Map(),
      uncertain: false,
    };
    this.readings.set(gpuIdOf(gpu), seen);
    seen.count++;
    if (seen.last?.stage === stage) seen.longestGapMs = Math.max(seen.longestGapMs, atMs - seen.last.atMs);
    seen.last = { atMs, stage };
    seen.uncertain ||= !isAccountedFor(gpu);
    const id = gpuIdOf(gpu);
    for (const [worker, { given, firstEndedMs }] of this.workers) {
      if (given.includes(id) && firstEndedMs <= atMs && !seen.afterWorkMs.has(worker))
        seen.afterWorkMs.set(worker, atMs);
    }
  }
}

/** Says whether the listed processes all have known owners, and explain the GPU's use during the reading. */
function isAccountedFor(gpu: GpuSample): boolean {
  const { processes } = gpu;
  if (processes === null || processes.some(({ user }) => user === null)) return false;
  // An MPS server works for clients that an old driver does not list.
  if ((gpu.peak_util_percent ?? 0) > 0 && processes.every(({ role }) => role === 'mps_server')) return false;
  if (gpu.unified_memory) return true;
  const usedMb = gpu.memory_used_mb ?? 0;
  const listedMb = processes.reduce(
    (sum, each) => sum + (each.role === 'mps_server' ? 0 : (each.memory_used_mb ?? 0)),
    0,
  );
  // Only the processes at a reading's end are listed, so a higher peak may be one that came and went.
  return usedMb - listedMb <= IDLE_GPU_MB && (gpu.peak_memory_used_mb ?? 0) - usedMb < TRIVIAL_PROCESS_MB;
}
