import { setTimeout as sleep } from 'node:timers/promises';
import type { Batcher, BatchState, Step } from './batcher.js';
import { MODEL } from './model.js';

const TOKENS_PER_BLOCK = 32;
/** ZeroMQ sends from a thread of its own, which `process.exit` does not wait for. */
const FLUSH_MS = 50;

/** Pushes a record for each step, and resolves with the function that ends the feed. It never waits for a reader. */
export async function openIterationFeed(address: string, batcher: Batcher): Promise<() => Promise<void>> {
  const { Push } = await import('zeromq');
  const socket = new Push({ sendTimeout: 0, linger: FLUSH_MS });
  socket.connect(address);
  let sending = Promise.resolve();
  // A socket takes one send at a time, and refuses it while its queue is full.
  const send = (record: object): void => {
    sending = sending.then(() => socket.send(JSON.stringify(record))).catch(() => undefined);
  };
  let iter = 0;
  batcher.onStep = (step) => send(iterationRecord(iter++, step, batcher.state()));

  return async () => {
    batcher.onStep = () => undefined;
    send({ end: true });
    await sending;
    socket.close();
    await sleep(FLUSH_MS);
  };
}

/** The record has the shape of TensorRT-LLM's iteration statistics. */
function iterationRecord(iter: number, step: Step, state: BatchState): object {
  const maxNumBlocks = MODEL.cacheTokens / TOKENS_PER_BLOCK;
  const usedNumBlocks = Math.ceil(state.cacheTokens / TOKENS_PER_BLOCK);
  return {
    simulated: true,
    iter,
    timestamp: new Date().toISOString(),
    iterLatencyMS: step.latencyMs,
    numActiveRequests: state.running,
    numQueuedRequests: state.waiting,
    maxNumActiveRequests: MODEL.batchLimit,
    gpuMemUsage: (MODEL.weightsMb + state.cacheTokens * MODEL.cacheMbPerToken) * 2 ** 20,
    kvCacheStats: { usedNumBlocks, maxNumBlocks, tokensPerBlock: TOKENS_PER_BLOCK },
    inflightBatchingStats: {
      numContextRequests: step.joined,
      numGenRequests: step.batchSize - step.joined,
      numCtxTokens: step.prefillTokens,
    },
  };
}
