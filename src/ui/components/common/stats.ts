import type { GpuStatus, HostUse } from '../../../engine/protocol/gpus.js';
import type { HostStatus } from '../../../engine/protocol/hosts.js';
import { formatCompact, formatFixed, formatGib, formatPercent, formatWhole } from '../../../engine/util/format.js';
import { printable } from '../../text/cells.js';
import { metricValue } from '../../text/metrics.js';
import { nodeTroubles } from '../../text/node-words.js';
import type { StatProps } from './text.js';

/** Returns a count with its word. A count that changes gets a `width`, so that its neighbours stay in place. */
export function countStat(count: number | null, word: string, width = 0): StatProps {
  return { value: formatCompact(count).padStart(width), unit: ` ${word}` };
}

/** Returns a labelled value of anybody's text, or nothing if it is unknown. */
export function fact(label: string, value: string | number | null | undefined): StatProps | null {
  return value === null || value === undefined ? null : { label: `${label} `, value: printable(String(value)) };
}

export function hostStats(host: HostUse | null, label = ''): StatProps[] {
  const { cpu_percent = null, memory_rss_mb = null, memory_total_mb = null } = host ?? {};
  return [
    { label: `${label}CPU`, value: formatPercent(cpu_percent).padStart(5) },
    { label: 'RAM ', value: formatGib(memory_rss_mb).padStart(4), unit: `/${formatGib(memory_total_mb)} GiB` },
  ];
}

/** Returns the values that a worker printed as `[METRICS]`. */
export function metricStats(metrics: Record<string, number | null>): StatProps[] {
  return Object.entries(metrics).map(([name, value]) => ({
    label: `${printable(name, 24)} `,
    value: metricValue(value),
  }));
}

export function gpuStats(gpu: GpuStatus): StatProps[] {
  return [
    {
      label: 'util ',
      value: formatPercent(gpu.util_percent).padStart(4),
      unit: ` peak ${formatPercent(gpu.peak_util_percent)}`,
    },
    {
      label: 'GiB ',
      value: formatGib(gpu.memory_used_mb),
      unit: ` peak ${formatGib(gpu.peak_memory_used_mb)} of ${formatGib(gpu.memory_total_mb)}`,
    },
    {
      label: 'power ',
      value: formatWhole(gpu.power_w, '').padStart(3),
      unit: ` of ${formatWhole(gpu.power_limit_w, '')} W`,
    },
    { label: 'temperature ', value: formatWhole(gpu.temperature_c, '°C') },
    { label: 'clock ', value: formatCompact(gpu.sm_clock_mhz), unit: ' MHz' },
    { label: 'energy ', value: formatFixed(gpu.energy_j === null ? null : gpu.energy_j / 3600), unit: ' Wh' },
  ];
}

/** Names the nodes that are lost or silent. */
export function nodeStats(hosts: readonly HostStatus[] | undefined): StatProps[] {
  return nodeTroubles(hosts).map(({ text, style }) => ({ as: style, value: text }));
}
