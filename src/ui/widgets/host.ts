import type { HostUse } from '../../engine/protocol/gpus.js';
import { gib, percent } from '../../engine/util/format.js';
import { dim, type Line } from './line.js';

export function hostWords(host: HostUse | null): Line {
  return [
    dim('CPU'),
    percent(host?.cpu_percent ?? null).padStart(5),
    dim('  RAM '),
    gib(host?.memory_rss_mb ?? null).padStart(4),
    dim(`/${gib(host?.memory_total_mb ?? null)} GiB`),
  ];
}
