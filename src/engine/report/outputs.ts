import type { SampleTimings } from '../metrics/sample-stats.js';
import { timingsOf } from '../protocol/attempt.js';
import type { SampleRecord } from '../store/reader.js';
import { stringifyExact } from '../util/json-exact.js';

/** A sample's timings, rounded here once, so that the report's figures are those of the values in `outputs.jsonl`. */
export function sampleTimings(sample: SampleRecord): SampleTimings {
  const {
    sent_ms: sentMs,
    ended_ms: endedMs,
    output_tokens: outputTokens,
    first_chunk_tokens: firstChunkTokens,
    decode_ms: decodeMs,
  } = sample;
  if (sentMs === null || endedMs === null) return { ttftMs: null, tpotMs: null, latencyMs: null, lagMs: null };
  const { ttftMs, tpotMs, latencyMs } = timingsOf(
    { sentMs, endedMs, outputTokens, firstChunkTokens, decodeMs },
    sample.chunk_ms,
  );
  return {
    ttftMs: round(ttftMs),
    tpotMs: round(tpotMs),
    latencyMs: round(latencyMs),
    lagMs: round(sentMs - sample.planned_ms),
  };
}

/** A line of `outputs.jsonl`. */
export function outputLine(sample: SampleRecord, timings: SampleTimings): string {
  const line = {
    id: sample.sample,
    row: sample.row,
    stage: sample.stage,
    worker: sample.worker,
    attempts: sample.attempt,
    status: sample.status,
    input: sample.input,
    output: sample.output,
    error: sample.error,
    disturbed: sample.disturbed,
    sent_at: sample.sent_ms === null ? null : sample.sent_ms / 1000,
    ttft_ms: timings.ttftMs,
    tpot_ms: timings.tpotMs,
    latency_ms: timings.latencyMs,
    schedule_lag_ms: timings.lagMs,
    input_tokens: sample.input_tokens,
    output_tokens: sample.output_tokens,
    hidden_tokens: sample.hidden_tokens ?? null,
    exit_code: sample.exit_code,
    peak_gpu_memory_mb: sample.peak_gpu_memory_mb,
    metrics: sample.metrics,
    log: sample.log,
  };
  return `${stringifyExact(line)}\n`;
}

function round(valueMs: number | null): number | null {
  return valueMs === null ? null : Math.round(valueMs * 1e4) / 1e4;
}
