import { type GpuId, gpuIdOn } from './gpu-id.js';
import type { Job } from './jobs.js';

/** Returns the ids of a job's GPUs, which on a node include the node's name. */
export function jobGpuIds({ host, gpus }: Pick<Job, 'host' | 'gpus'>): GpuId[] {
  return gpus.map((index) => gpuIdOn(host, index));
}

/** Whether any of these jobs, workers or GPUs is on a node. Only then does a table of them have a column for it. */
export function anyOnNode(items: readonly { host?: string }[]): boolean {
  return items.some(({ host }) => host !== undefined);
}

/** Returns the title of a report's table of GPUs. */
export function gpusTitle(simulated: boolean, gpus: readonly { host?: string }[]): string {
  if (simulated) return 'Simulated GPUs';
  return anyOnNode(gpus) ? "The nodes' GPUs" : "This host's GPUs";
}
