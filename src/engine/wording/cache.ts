import type { CacheFigures } from '../protocol/report.js';
import { formatInteger, formatShare } from '../util/format.js';

const SOURCES = { usage: "from the replies' usage", server_metrics: "from the server's counters" };

/** Returns "62.5% hit rate, 5,000 input tokens cached (from the replies' usage)", or `null` if that is unknown. */
export function describeCache({ cached = null, cache_hit_rate = null, cached_source }: CacheFigures): string | null {
  if (!cached_source) return null;
  const known = [
    cache_hit_rate !== null && `${formatShare(cache_hit_rate)} hit rate`,
    cached !== null && `${formatInteger(cached)} input tokens cached`,
  ];
  return `${known.filter(Boolean).join(', ')} (${SOURCES[cached_source]})`;
}
