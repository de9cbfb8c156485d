import type { GpuStatus } from '../../../engine/protocol/gpus.js';
import type { HostStatus } from '../../../engine/protocol/hosts.js';
import { formatFixed, formatGib, formatPercent } from '../../../engine/util/format.js';
import { meanOf, totalOf } from '../../../engine/util/nullable-math.js';
import { type Column, figure, table } from './table.js';

/** The nodes of a session, each with its GPUs taken together. A positive clock offset means that the node is ahead. */
export function nodeTable(hosts: HostStatus[], gpus: GpuStatus[]): string {
  const gpusOf = (node: HostStatus): GpuStatus[] => gpus.filter(({ host }) => host === node.host);
  const gpuColumns: Column<HostStatus>[] = [
    figure('GPUs', 6, (node) => String(gpusOf(node).length)),
    figure('util', 3, (node) => formatPercent(meanOf(gpusOf(node).map((gpu) => gpu.util_percent)))),
    figure('GPU GiB', 4, (node) => formatGib(totalOf(gpusOf(node).map((gpu) => gpu.memory_used_mb)))),
  ];
  return table(hosts, [
    { title: 'node', cell: ({ host }) => host },
    { title: 'state', cell: ({ state }) => (state === 'up' ? state : state.toUpperCase()) },
    figure('round trip', 1, ({ round_trip_ms }) => `${formatFixed(round_trip_ms)} ms`),
    figure(
      'clock offset',
      2,
      ({ clock_offset_ms: offsetMs }) => `${offsetMs < 0 ? '-' : '+'}${formatFixed(Math.abs(offsetMs))} ms`,
    ),
    ...(gpus.length > 0 ? gpuColumns : []),
    figure('CPU', 5, ({ cpu_percent }) => formatPercent(cpu_percent)),
    figure('RAM GiB', 7, ({ memory_rss_mb }) => formatGib(memory_rss_mb)),
  ]);
}
