import type { TimedEvent } from '../protocol/events.js';
import type { GpuId } from '../protocol/gpu-id.js';

/** Returns the GPUs of each worker in each stage. They change with a grid's configuration, and may with a `continue`. */
export function assignedGpus(events: readonly TimedEvent[]): Map<number, GpuId[][]> {
  const byStage = new Map<number, GpuId[][]>();
  let current: GpuId[][] = [];
  for (const { event } of events) {
    if (event.type === 'opened' || event.type === 'config-started') current = event.gpus;
    else if (event.type === 'stage') byStage.set(event.stage, current);
  }
  return byStage;
}
