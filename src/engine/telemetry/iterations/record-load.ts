import type { ServerLoad } from '../../protocol/metrics.js';

interface LoadFields {
  numQueuedRequests?: unknown;
  numActiveRequests?: unknown;
  kvCacheStats?: { usedNumBlocks?: unknown; maxNumBlocks?: unknown } | null;
  inflightBatchingStats?: { numContextRequests?: unknown; numGenRequests?: unknown } | null;
  attentionDpRank?: unknown;
}

const MAX_RANKS = 1024;

/** Derives a server's load from the latest TensorRT-LLM iteration record of each data-parallel rank. */
export class RecordLoad {
  private readonly latest = new Map<number, LoadFields>();

  add(record: LoadFields): boolean {
    if ((amount(record.numQueuedRequests) ?? amount(record.numActiveRequests) ?? cachePercent(record)) === null)
      return false;
    const rank = amount(record.attentionDpRank) ?? 0;
    if (this.latest.size < MAX_RANKS || this.latest.has(rank)) this.latest.set(rank, record);
    return true;
  }

  load(source: ServerLoad['source']): ServerLoad {
    const known = (read: (record: LoadFields) => number | null): number[] =>
      [...this.latest.values()].map(read).filter((value) => value !== null);
    return combineRanks(source, {
      waiting: known((record) => amount(record.numQueuedRequests)),
      // Every rank's record repeats the first rank's active requests. Only its batch is its own.
      running: known(this.latest.size > 1 ? batchSize : (record) => amount(record.numActiveRequests)),
      cachePercent: known(cachePercent),
    });
  }
}

/** Each rank has requests of its own, and the fullest cache is the one that holds requests back. */
export function combineRanks(
  source: ServerLoad['source'],
  { waiting, running, cachePercent }: Record<'waiting' | 'running' | 'cachePercent', number[]>,
): ServerLoad {
  const sum = (values: number[]): number | null => (values.length > 0 ? values.reduce((a, b) => a + b) : null);
  const fullest = cachePercent.length > 0 ? Math.min(100, Math.round(Math.max(...cachePercent) * 100) / 100) : null;
  return { waiting: sum(waiting), running: sum(running), kv_cache_percent: fullest, source };
}

function batchSize({ inflightBatchingStats }: LoadFields): number | null {
  const reading = amount(inflightBatchingStats?.numContextRequests);
  const generating = amount(inflightBatchingStats?.numGenRequests);
  return reading !== null && generating !== null ? reading + generating : null;
}

function cachePercent({ kvCacheStats }: LoadFields): number | null {
  const used = amount(kvCacheStats?.usedNumBlocks);
  const most = amount(kvCacheStats?.maxNumBlocks);
  return used !== null && most ? (100 * used) / most : null;
}

function amount(value: unknown): number | null {
  return typeof value === 'number' && Number.isFinite(value) && value >= 0 ? value : null;
}
