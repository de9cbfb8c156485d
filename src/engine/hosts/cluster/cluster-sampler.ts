import { gpuIdOf } from '../../protocol/gpu-id.js';
import {
  type GpuSample,
  type GpuStatus,
  type ResourceReading,
  type SamplerHealth,
  unreadableGpus,
  type WorkerUse,
} from '../../protocol/gpus.js';
import type { GpuInventory } from '../../telemetry/gpu/source.js';
import type { ReadingOptions, TreePeak } from '../../telemetry/sampler/readings.js';
import type { Sampler } from '../../telemetry/sampler/sampler.js';
import { highestOf, totalOf } from '../../util/nullable-math.js';
import type { RemoteSampler } from '../remote/remote-sampler.js';

/**
 * Joins the readings of the nodes into one for each interval. Each reading of a node is in exactly one of them. The nodes
 * read their GPUs at different moments, so a value may lie up to one interval from its timestamp.
 */
export class ClusterSampler implements Sampler {
  onOutage: (reason: string) => void = () => undefined;
  onPoll: () => void = () => undefined;
  private readonly pending = new Map<RemoteSampler, { reading: ResourceReading; treePeaks: TreePeak[] }>();
  private closed = false;

  constructor(
    private readonly nodes: readonly RemoteSampler[],
    private readonly onReading: ReadingOptions['onReading'],
  ) {
    for (const node of nodes) {
      node.onOutage = (reason) => this.onOutage(reason);
      node.onPoll = () => this.onPoll();
      node.onReading = (reading, treePeaks) => {
        // A node that is late must not hold up the others.
        if (this.pending.has(node)) this.flush();
        this.pending.set(node, { reading, treePeaks });
        if (nodes.every((each) => this.pending.has(each) || each.health().state === 'stale')) this.flush();
      };
    }
  }

  /** While any node can be read, the GPUs of the others count as unreadable. */
  health(): SamplerHealth {
    const states = this.nodes.map((node) => node.health());
    if (!states.some(({ state }) => state === 'ok'))
      return states.find(({ state }) => state !== 'unavailable') ?? states[0] ?? { state: 'loading' };
    const unreadable = this.nodes.flatMap((node) =>
      node.health().state === 'ok' ? unreadableGpus(node.health()) : node.gpus().map(gpuIdOf),
    );
    return unreadable.length > 0 ? { state: 'ok', unreadable } : { state: 'ok' };
  }

  gpus(): GpuStatus[] {
    return this.nodes.flatMap((node) => node.gpus());
  }

  latest(): ResourceReading | null {
    const readings = this.nodes.flatMap((node) => node.latest() ?? []);
    return readings.length === 0 ? null : joinReadings(readings);
  }

  async probe(): Promise<GpuSample[] | null> {
    const probed = await Promise.all(this.nodes.map((node) => node.probe()));
    return probed.every((gpus) => gpus === null) ? null : probed.flatMap((gpus) => gpus ?? []);
  }

  setIdle(idle: boolean): void {
    for (const node of this.nodes) node.setIdle(idle);
  }

  async inventory(): Promise<GpuInventory> {
    const readable = this.nodes.flatMap(({ listing }) => (listing.kind === 'unavailable' ? [] : listing));
    if (readable[0] !== undefined) return { ...readable[0], devices: readable.flatMap(({ devices }) => devices) };
    return this.nodes[0]?.listing ?? { kind: 'unavailable', reason: 'there is no node' };
  }

  async close(): Promise<void> {
    this.flush();
    this.closed = true;
  }

  private flush(): void {
    const taken = this.nodes.flatMap((node) => this.pending.get(node) ?? []);
    this.pending.clear();
    if (taken.length === 0 || this.closed) return;
    this.onReading?.(
      joinReadings(taken.map(({ reading }) => reading)),
      taken.flatMap(({ treePeaks }) => treePeaks),
    );
  }
}

/** The use of the host is that of the busiest node, since one node at its limit is enough to hold a run back. */
function joinReadings(readings: ResourceReading[]): ResourceReading {
  const fullest = readings.reduce((a, b) => ((b.memory_percent ?? -1) > (a.memory_percent ?? -1) ? b : a));
  return {
    ...fullest,
    timestamp: Math.max(...readings.map(({ timestamp }) => timestamp)),
    cpu_percent: highestOf(readings.map(({ cpu_percent }) => cpu_percent)),
    gpus: readings.flatMap(({ gpus }) => gpus),
    workers: joinWorkers(readings.flatMap(({ workers }) => workers)),
    engine: { cpu_percent: null, memory_rss_mb: null },
  };
}

/** A worker that spans nodes is in the reading of each. */
function joinWorkers(parts: WorkerUse[]): WorkerUse[] {
  const workers = new Map<string, WorkerUse>();
  for (const part of parts) {
    const before = workers.get(part.id);
    const total = (key: Exclude<keyof WorkerUse, 'id'>): number | null =>
      before ? totalOf([before[key], part[key]]) : part[key];
    workers.set(part.id, {
      id: part.id,
      cpu_percent: total('cpu_percent'),
      memory_rss_mb: total('memory_rss_mb'),
      gpu_memory_mb: total('gpu_memory_mb'),
    });
  }
  return [...workers.values()];
}
