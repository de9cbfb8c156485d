import type { HostUse } from '../../engine/protocol/gpus.js';
import { formatGib, formatPercent } from '../../engine/util/format.js';
import { dim, type Line } from './line.js';

export function hostWords(host: HostUse | null): Line {
  return [
    dim('CPU'),
    formatPercent(host?.cpu_percent ?? null).padStart(5),
    dim('  RAM '),
    formatGib(host?.memory_rss_mb ?? null).padStart(4),
    dim(`/${formatGib(host?.memory_total_mb ?? null)} GiB`),
  ];
}
