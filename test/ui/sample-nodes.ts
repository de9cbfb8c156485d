import { gpuIdOf } from '../../src/engine/protocol/gpu-id.js';
import type { HostStatus } from '../../src/engine/protocol/hosts.js';
import type { Snapshot } from '../../src/engine/protocol/snapshot.js';
import { sampleGpu, sampleWorker, times } from './sample-view.js';

type NodeStates = Record<string, HostStatus['state']>;

/** Nodes from `n1` on, with a worker on each GPU. A GPU's utilization is its place in the list, modulo 100. */
export function onNodes(nodeCount: number, gpusEach: number, states: NodeStates = {}): Partial<Snapshot> {
  const hosts = times(nodeCount, (index): HostStatus => {
    const host = `n${index + 1}`;
    const use = { cpu_percent: 37, memory_rss_mb: 102_400, memory_percent: 20, memory_total_mb: 512_000 };
    return { host, state: states[host] ?? 'up', clock_offset_ms: -12.5, round_trip_ms: 0.4, ...use };
  });
  const gpus = hosts
    .flatMap(({ host }) => times(gpusEach, (index) => ({ ...sampleGpu(index), host })))
    .map((gpu, place) => ({ ...gpu, util_percent: place % 100 }));
  const workers = gpus.map((gpu, index) => ({ ...sampleWorker(index), host: gpu.host, gpus: [gpuIdOf(gpu)] }));
  return { hosts, gpus, workers };
}
