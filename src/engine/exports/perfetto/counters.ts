import { gpuIdOn } from '../../protocol/gpu-id.js';
import { readReadings, readServerLoads } from '../../store/reader.js';
import type { Db } from '../../store/schema.js';
import type { RunAt } from './runs.js';
import type { TraceEvent, Tracks } from './tracks.js';

/** Perfetto draws a value until the next one, so a mean is placed at the start of the time that it covers. */
export function* gpuCounters(db: Db, tracks: Tracks, runAt: RunAt): Generator<TraceEvent> {
  let previousMs = 0;
  for (const { timestamp, gpus } of readReadings(db)) {
    const toMs = 1000 * timestamp;
    const fromMs = Math.max(previousMs, runAt(toMs).fromMs);
    previousMs = toMs;
    for (const { host, gpu_id, util_percent, memory_used_mb, power_w } of gpus) {
      const name = `GPU ${gpuIdOn(host, gpu_id)}`;
      yield* tracks.counter('GPUs', `${name} utilization`, '%', fromMs, util_percent);
      yield* tracks.counter('GPUs', `${name} memory`, 'MiB', toMs, memory_used_mb);
      yield* tracks.counter('GPUs', `${name} power`, 'W', fromMs, power_w);
    }
  }
}

export function* serverCounters(db: Db, tracks: Tracks): Generator<TraceEvent> {
  for (const { atMs, worker, load } of readServerLoads(db)) {
    yield* tracks.counter('servers', `${worker} waiting`, 'requests', atMs, load.waiting);
    yield* tracks.counter('servers', `${worker} running`, 'requests', atMs, load.running);
    yield* tracks.counter('servers', `${worker} KV cache`, '%', atMs, load.kv_cache_percent);
  }
}
