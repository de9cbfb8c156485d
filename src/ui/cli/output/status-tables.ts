import { gpuIdOf, gpuIndexesOn } from '../../../engine/protocol/gpu-id.js';
import { anyOnNode } from '../../../engine/protocol/gpu-places.js';
import type { GpuStatus } from '../../../engine/protocol/gpus.js';
import type { WorkerView } from '../../../engine/protocol/snapshot.js';
import {
  formatCompact,
  formatGib,
  formatInteger,
  formatPercent,
  formatWhole,
  UNKNOWN,
} from '../../../engine/util/format.js';
import { workerNode } from '../../text/node-words.js';
import { figure, table } from './table.js';

export function workerTable(workers: WorkerView[]): string {
  return table<WorkerView>(workers, [
    { title: 'worker', cell: ({ id }) => id },
    ...(anyOnNode(workers) ? [{ title: 'node', cell: workerNode }] : []),
    { title: 'state', cell: ({ state }) => state },
    { title: 'PID', rank: 5, cell: ({ pid }) => String(pid ?? UNKNOWN) },
    { title: 'GPUs', rank: 4, cell: ({ host, gpus }) => gpuIndexesOn(host, gpus).join(',') || UNKNOWN },
    { title: 'in flight', rank: 3, cell: ({ in_flight }) => formatInteger(in_flight) },
    { title: 'done', rank: 1, cell: ({ completed }) => formatInteger(completed) },
    { title: 'failed', rank: 2, cell: ({ failed }) => formatInteger(failed) },
    { title: 'restarts', rank: 6, cell: ({ restarts }) => formatInteger(restarts) },
    { title: 'address', rank: 7, cell: ({ url }) => url ?? UNKNOWN },
    {
      title: 'last went down',
      rank: workers.some(({ note }) => note) ? 0 : 8,
      cell: ({ note }) => note ?? '',
      wrapTo: 24,
    },
  ]);
}

/** What each worker uses, and what its server says of its own load. */
export function usageTable(workers: WorkerView[]): string {
  return table(
    workers.filter(({ server, memory_rss_mb }) => server || memory_rss_mb),
    [
      { title: 'worker', cell: ({ id }) => id },
      figure('CPU', 4, ({ cpu_percent }) => formatPercent(cpu_percent)),
      figure('RAM GiB', 6, ({ memory_rss_mb }) => formatGib(memory_rss_mb)),
      figure('GPU GiB', 5, ({ gpu_memory_mb }) => formatGib(gpu_memory_mb)),
      figure('waiting', 1, ({ server }) => formatCompact(server?.waiting ?? null)),
      figure('running', 2, ({ server }) => formatCompact(server?.running ?? null)),
      figure('KV cache', 3, ({ server }) => formatPercent(server?.kv_cache_percent ?? null)),
    ],
  );
}

/** Each "peak" and "of" ranks below the column to its left, which says what it is of. */
export function gpuTable(gpus: GpuStatus[]): string {
  return table(gpus, [
    { title: 'GPU', cell: (gpu) => `${gpuIdOf(gpu)} ${gpu.name ?? ''}`, wrapTo: 16 },
    figure('util', 0, ({ util_percent }) => formatPercent(util_percent)),
    figure('peak', 5, ({ peak_util_percent }) => formatPercent(peak_util_percent)),
    figure('GiB', 0, ({ memory_used_mb }) => formatGib(memory_used_mb)),
    figure('peak', 2, ({ peak_memory_used_mb }) => formatGib(peak_memory_used_mb)),
    figure('of', 1, ({ memory_total_mb }) => formatGib(memory_total_mb)),
    figure('power', 4, ({ power_w }) => formatWhole(power_w ?? null, ' W')),
    figure('temp', 6, ({ temperature_c }) => formatWhole(temperature_c ?? null, '°C')),
    figure('throttled', 3, ({ throttle_reasons }) => (throttle_reasons ? throttle_reasons.join(',') || 'no' : UNKNOWN)),
  ]);
}
