import type { ServerLoad } from '../protocol/metrics.js';

/** A server that admits requests between its steps always has a few waiting. */
const QUEUE_SHARE = 0.1;
const CACHE_FULL_PERCENT = 90;

/** Counts one server's polls during a stage, by what they found. */
export class ServerPolls {
  count = 0;
  queued = 0;
  /** The polls that found a queue and a full KV cache. */
  cacheFull = 0;
  peakRunning = 0;
  /** The polls that found a queue while `peakRunning` requests ran. */
  queuedAtPeak = 0;

  add(waiting: number, { running, kv_cache_percent }: ServerLoad): void {
    this.count++;
    if (running !== null && running > this.peakRunning) {
      this.peakRunning = running;
      this.queuedAtPeak = 0;
    }
    if (waiting < Math.max(1, QUEUE_SHARE * (running ?? 0))) return;
    this.queued++;
    if (running && running === this.peakRunning) this.queuedAtPeak++;
    if ((kv_cache_percent ?? 0) >= CACHE_FULL_PERCENT) this.cacheFull++;
  }
}
