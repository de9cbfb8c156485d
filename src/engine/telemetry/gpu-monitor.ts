import { setTimeout as sleep } from 'node:timers/promises';
import type { EventSink, TreeOwner } from '../protocol/events.js';
import { type GpuId, gpuIdOf } from '../protocol/gpu-id.js';
import { type GpuSample, type ResourceReading, type SamplerHealth, unreadableGpus } from '../protocol/gpus.js';
import type { Warning } from '../protocol/report.js';
import { nowMs } from '../util/clock.js';
import { describeRelease } from './describe-release.js';
import type { TreePeak } from './sampler/readings.js';

/** A driver gives memory back a moment after its process has gone. */
const RELEASE_TIMEOUT_MS = 3000;
const RELEASE_POLL_MS = 150;
const LEFT_OUT = 'means and peaks leave that time out.';

interface GpuMonitorParts {
  given: GpuId[][];
  events: EventSink;
  warn(warning: Warning): void;
  probe(): Promise<GpuSample[] | null>;
}

/** Traces GPU use to a session's workers and jobs, and warns of GPUs that are unreadable or were not given to a worker. */
export class GpuMonitor {
  /** The GPUs on which the current workers have been seen. */
  readonly seen = new Set<GpuId>();
  private readonly owners = new Map<number, TreeOwner & { endedMs: number | null }>();
  private readonly everRead = new Set<GpuId>();
  private readonly everUnread = new Set<GpuId>();
  private readonly warned = new Set<string>();
  private lastReadingMs = 0;

  constructor(private readonly parts: GpuMonitorParts) {}

  /** Follows a grid to a new set of workers. */
  reassign(given: GpuId[][]): void {
    this.parts.given = given;
    this.seen.clear();
  }

  trackTree(treeTag: number, owner: TreeOwner, ended: Promise<unknown>): void {
    const entry = { ...owner, endedMs: null as number | null };
    this.owners.set(treeTag, entry);
    void ended.then(() => {
      entry.endedMs = nowMs();
    });
  }

  workerOf(treeTag: number): string | null {
    return this.owners.get(treeTag)?.worker ?? null;
  }

  take(reading: ResourceReading, treePeaks: TreePeak[], health: SamplerHealth): void {
    for (const { treeTag, gpuMemoryMb } of treePeaks) {
      const job = this.owners.get(treeTag)?.job;
      if (job) this.parts.events.observe({ type: 'job-memory', ...job, gpuMemoryMb });
    }
    for (const gpu of reading.gpus) for (const { worker } of gpu.processes ?? []) this.checkGiven(worker, gpuIdOf(gpu));
    if (health.state !== 'ok' && reading.gpus.length > 0) return;
    for (const id of reading.gpus.map(gpuIdOf)) this.checkRead(id, !unreadableGpus(health).includes(id));
    // A tree that ended before the previous reading, and that the driver no longer lists, can be in no later one.
    for (const [treeTag, { endedMs }] of this.owners) {
      if (endedMs !== null && endedMs < this.lastReadingMs && !treePeaks.some((tree) => tree.treeTag === treeTag))
        this.owners.delete(treeTag);
    }
    this.lastReadingMs = reading.timestamp * 1000;
  }

  outage(reason: string): void {
    this.warnOnce('gpu_unreadable', `The GPUs could not be read for a time (${reason}). Their ${LEFT_OUT}`);
  }

  /** Reports whether a killed worker's memory was freed, or who holds its GPUs. `before` predates the kill. */
  async release(worker: string, before: GpuSample[]): Promise<string | null> {
    const given = this.givenTo(worker);
    const held = before.filter(
      (gpu) => given.includes(gpuIdOf(gpu)) || gpu.processes?.some((each) => each.worker === worker),
    );
    if (held.length === 0) return null;
    for (const deadlineMs = nowMs() + RELEASE_TIMEOUT_MS; ; await sleep(RELEASE_POLL_MS)) {
      const now = await this.parts.probe();
      if (now === null) return 'The GPUs cannot be read now, so it is unknown whether its memory came back.';
      const hasNewTree = [...this.owners.values()].some((each) => each.worker === worker && each.endedMs === null);
      const findings = held.map((gpu) =>
        describeRelease(
          worker,
          gpu,
          now.find((each) => gpuIdOf(each) === gpuIdOf(gpu)),
          hasNewTree,
        ),
      );
      if (findings.every(({ settled }) => settled) || nowMs() > deadlineMs)
        return findings.map(({ text }) => text).join(' ');
    }
  }

  private givenTo(worker: string): GpuId[] {
    return this.parts.given[Number(worker.slice(1))] ?? [];
  }

  private checkGiven(worker: string | null, gpu: GpuId): void {
    if (worker === null) return;
    this.seen.add(gpu);
    const given = this.givenTo(worker);
    if (given.length === 0 || given.includes(gpu)) return;
    if ([...this.owners.values()].some((owner) => owner.worker === worker && owner.gpus?.includes(gpu))) return;
    this.warnOnce(
      'gpu_not_given',
      `${worker} uses GPU ${gpu}, but was given only GPU ${given.join(',')}. Check whether its program sets CUDA_VISIBLE_DEVICES itself.`,
    );
  }

  private checkRead(gpu: GpuId, isRead: boolean): void {
    (isRead ? this.everRead : this.everUnread).add(gpu);
    // With --gpus, a GPU that was never readable was either reported at the start or not requested.
    if (this.everUnread.has(gpu) && (this.everRead.has(gpu) || this.parts.given.flat().length === 0))
      this.warnOnce('gpu_unreadable', `GPU ${gpu} could not be read for a time. Its ${LEFT_OUT}`);
  }

  private warnOnce(code: Warning['code'], message: string): void {
    if (!this.warned.has(message)) this.parts.warn({ code, message });
    this.warned.add(message);
  }
}
