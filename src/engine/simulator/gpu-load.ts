import type { BatchState } from './batcher.js';
import type { GpuLoad } from './load-file.js';
import { MODEL } from './model.js';

const SPIKE_MS = 300;
const SPIKE_GAP_MS = 6000;
const MAX_SPIKE_MB = 7000;

/** Turns the batch into the load on the server's GPUs, which share the memory equally. */
export class GpuLoadModel {
  private prefilledTokens = 0;
  private spike = { atMs: Number.NEGATIVE_INFINITY, memoryMb: 0 };

  constructor(private readonly gpus: number[]) {}

  /** `loaded` is the share of the weights in memory, from 0 to 1. */
  next(batch: BatchState, loaded: number, atMs: number): GpuLoad {
    const newTokens = batch.prefilledTokens - this.prefilledTokens;
    this.prefilledTokens = batch.prefilledTokens;
    // Now and then a prefill takes scratch memory for a moment: the kind of peak that a slow poll misses.
    if (newTokens > 0 && atMs - this.spike.atMs > SPIKE_GAP_MS) {
      this.spike = { atMs, memoryMb: Math.min(MAX_SPIKE_MB, 3000 + newTokens * 2) };
    }
    const spikeMb = atMs - this.spike.atMs < SPIKE_MS ? this.spike.memoryMb : 0;
    const memoryMb = MODEL.weightsMb * loaded + batch.cacheTokens * MODEL.cacheMbPerToken + spikeMb;
    const busy =
      28 + 64 * Math.sqrt(Math.min(1, batch.running / MODEL.batchLimit)) + (newTokens > 0 ? 4 : 0) + Math.random() * 4;
    return {
      gpus: this.gpus,
      utilPercent: batch.running === 0 ? 0 : Math.round(busy),
      memoryMb: Math.round(memoryMb / this.gpus.length),
    };
  }
}
