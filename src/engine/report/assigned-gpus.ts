import type { TimedEvent } from '../protocol/events.js';

/** Returns the GPUs of each worker in each stage. They change with a grid's configuration, and may with a `continue`. */
export function assignedGpus(events: readonly TimedEvent[]): Map<number, number[][]> {
  const byStage = new Map<number, number[][]>();
  let current: number[][] = [];
  for (const { event } of events) {
    if (event.type === 'opened' || event.type === 'config-started') current = event.gpus;
    else if (event.type === 'stage') byStage.set(event.stage, current);
  }
  return byStage;
}
