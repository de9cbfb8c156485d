import { type GpuId, gpuIdOf } from '../../engine/protocol/gpu-id.js';
import type { GpuStatus } from '../../engine/protocol/gpus.js';
import { type GpuHistory, HISTORY_LENGTH_S } from '../state/machine.js';

type Series = (number | null)[];

/**
 * Returns new histories that end with the GPUs' current values. `elapsedS` is the number of whole seconds since the
 * last values. Any seconds in between are unknown, and with 0 the last values are replaced.
 */
export function extendHistory(
  history: ReadonlyMap<GpuId, GpuHistory>,
  gpus: GpuStatus[],
  elapsedS: number,
): ReadonlyMap<GpuId, GpuHistory> {
  const gap: Series = Array(Math.min(Math.max(0, elapsedS - 1), HISTORY_LENGTH_S)).fill(null);
  const extend = (series: Series | undefined, value: number | null): Series =>
    series ? (elapsedS === 0 ? series.slice(0, -1) : series).concat(gap, value).slice(-HISTORY_LENGTH_S) : [value];
  return new Map(
    gpus.map((gpu) => [
      gpuIdOf(gpu),
      {
        util_percent: extend(history.get(gpuIdOf(gpu))?.util_percent, gpu.util_percent),
        memory_used_mb: extend(history.get(gpuIdOf(gpu))?.memory_used_mb, gpu.memory_used_mb),
      },
    ]),
  );
}
