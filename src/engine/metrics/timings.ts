import type { EndedSample, Reply } from '../protocol/attempt.js';

export interface Timings {
  ttftMs: number | null;
  tpotMs: number | null;
  latencyMs: number | null;
}

/** Defines TTFT, TPOT and latency. */
export function timingsOf(
  reply: Pick<Reply, 'sentMs' | 'endedMs' | 'outputTokens' | 'firstChunkTokens' | 'decodeMs'>,
  chunkMs: ArrayLike<number>,
): Timings {
  const { sentMs, endedMs, outputTokens, firstChunkTokens } = reply;
  if (sentMs === null) return { ttftMs: null, tpotMs: null, latencyMs: null };
  const firstMs = chunkMs[0];
  const lastMs = chunkMs[chunkMs.length - 1];
  const latencyMs = endedMs - sentMs;
  const decodeMs = reply.decodeMs ?? (chunkMs.length > 1 ? (lastMs ?? 0) - (firstMs ?? 0) : null);
  const laterTokens = (outputTokens ?? 0) - (firstChunkTokens ?? 1);
  const tpotMs = decodeMs !== null && laterTokens > 0 ? decodeMs / laterTokens : null;
  return { ttftMs: firstMs === undefined ? null : firstMs - sentMs, tpotMs, latencyMs };
}

export interface SampleTimings extends Timings {
  lagMs: number | null;
}

/** Rounds a sample's timings once, so that the report's figures are those of the values in `outputs.jsonl`. */
export function sampleTimings(sample: Omit<EndedSample, 'status' | 'disturbed' | 'error' | 'output'>): SampleTimings {
  const { sent_ms: sentMs, ended_ms: endedMs, output_tokens: outputTokens, decode_ms: decodeMs } = sample;
  if (sentMs === null || endedMs === null) return { ttftMs: null, tpotMs: null, latencyMs: null, lagMs: null };
  const reply = { sentMs, endedMs, outputTokens, firstChunkTokens: sample.first_chunk_tokens, decodeMs };
  const { ttftMs, tpotMs, latencyMs } = timingsOf(reply, sample.chunk_ms);
  const lagMs = sentMs - sample.planned_ms;
  return { ttftMs: round(ttftMs), tpotMs: round(tpotMs), latencyMs: round(latencyMs), lagMs: round(lagMs) };
}

function round(valueMs: number | null): number | null {
  return valueMs === null ? null : Math.round(valueMs * 1e4) / 1e4;
}
