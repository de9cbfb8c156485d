import type { GpuId } from '../protocol/gpu-id.js';
import type { Efficiency, Figures } from '../protocol/report.js';

const SECONDS_PER_HOUR = 3600;

/** The hardware that served a stage. */
export interface Hardware {
  /** The GPUs of each worker. The list of a worker that is not pinned is empty. */
  given: GpuId[][];
  /** The number of GPUs on which the workers were seen. */
  seen: number;
  price: number | null;
}

export function efficiencyOf({ throughput, tpot_ms }: Figures, { given, seen, price }: Hardware): Efficiency {
  const gpus = new Set(given.flat()).size || seen;
  const count = gpus || given.length;
  const { output_tokens_per_s: output, input_tokens_per_s: input = null } = throughput;
  const costOf = (tokensPerS: number | null): number | null =>
    price === null || !tokensPerS ? null : (1e6 * price * count) / (SECONDS_PER_HOUR * tokensPerS);
  // Embeddings and rerank have no output tokens. For other APIs, a total with an unknown part is unknown.
  const generated = throughput.inputs_per_s ? 0 : output;
  return {
    per: gpus > 0 ? 'gpu' : 'worker',
    count,
    output_tokens_per_s_per_user: tpot_ms.p50 ? 1000 / tpot_ms.p50 : null,
    output_tokens_per_s_per_gpu: output === null ? null : output / count,
    gpu_price: price,
    cost_per_million_output_tokens: costOf(output),
    cost_per_million_tokens: costOf(input === null || generated === null ? null : input + generated),
  };
}
