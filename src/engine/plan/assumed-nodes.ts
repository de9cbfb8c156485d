import { type GpuDevice, unknownDevice } from '../telemetry/gpu/source.js';
import type { PlanNodes } from './node-gpus.js';
import type { Settings } from './options.js';
import { listParams, withParams } from './server-grid.js';
import { targetKind } from './target-kind.js';

/** A plan is checked against this many GPUs a node, unless the flags ask for more. */
const ASSUMED_GPUS = 8;

/** Stands in for nodes that have not been asked, so that the other settings can be checked before a long wait for them. */
export function assumedNodes(settings: Settings): PlanNodes {
  const { hosts, gpus, workers = 1, 'nodes-per-worker': span = 1, 'gpus-per-job': perJob } = settings;
  const names =
    hosts ?? Array.from({ length: span * (Array.isArray(gpus) ? workers : 1) }, (_, index) => `node${index + 1}`);
  const configs = [
    settings,
    ...listParams(settings, targetKind(settings)).map((params) => withParams(settings, params)),
  ];
  const needed = configs.map((each) => Math.ceil((workers * (each['gpus-per-worker'] ?? span)) / span));
  const named = Array.isArray(gpus) ? gpus.map((index) => index + 1) : [];
  const count = Math.max(ASSUMED_GPUS, ...needed, ...named, typeof perJob === 'number' ? perJob : 0);
  const devicesOn = (host: string): GpuDevice[] =>
    Array.from({ length: count }, (_, id) => ({ ...unknownDevice(id), host, memoryUsedMb: 0, processes: [] }));
  return {
    nodes: names.map((name) => ({
      name,
      env: {},
      inventory: { kind: 'nvidia', driver: null, devices: devicesOn(name) },
    })),
    reservations: { take: () => true, isAvailable: () => true, settled: async () => undefined },
  };
}
