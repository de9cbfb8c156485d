import type { ServerFigures } from '../protocol/report.js';

/** The settings of a server that a verdict may tell the user to raise. Each can follow "Raise". */
interface ServerFlags {
  /** This limits the requests that run at once. */
  batch: string;
  /** This limits the prompt tokens of one step. With `null`, requests wait only for a slot. */
  prefill: string | null;
  cache: string;
  /** The server sets memory aside for a request's whole reply, so requests may wait while its cache looks part empty. */
  reservesCache: boolean;
}

const GENERAL: ServerFlags = {
  batch: "the server's batch limit",
  prefill: 'its token budget for a step',
  cache: "the size of the server's KV cache",
  reservesCache: true,
};

const FLAGS: Record<ServerFigures['source'], ServerFlags> = {
  vllm: {
    batch: "vLLM's --max-num-seqs",
    prefill: '--max-num-batched-tokens',
    cache: "vLLM's --gpu-memory-utilization",
    reservesCache: false,
  },
  sglang: {
    batch: "SGLang's --max-running-requests",
    prefill: '--chunked-prefill-size',
    cache: "SGLang's --mem-fraction-static",
    reservesCache: true,
  },
  trtllm: {
    batch: "TensorRT-LLM's --max_batch_size",
    prefill: '--max_num_tokens',
    cache: "TensorRT-LLM's --kv_cache_free_gpu_memory_fraction",
    reservesCache: true,
  },
  llamacpp: {
    batch: "llama-server's --parallel",
    prefill: null,
    cache: "llama-server's --ctx-size",
    reservesCache: false,
  },
  // Any program can send iteration records.
  iterations: GENERAL,
};

/** Returns the flags of the one kind of server that reported these figures, or else a general wording. */
export function flagsOf(servers: ServerFigures[]): ServerFlags {
  const [source, other] = new Set(servers.map((server) => server.source));
  return source === undefined || other !== undefined ? GENERAL : FLAGS[source];
}
