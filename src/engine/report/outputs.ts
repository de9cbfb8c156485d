import type { SampleTimings } from '../metrics/timings.js';
import type { SampleRecord } from '../store/reader.js';
import { stringifyExact } from '../util/json-exact.js';

/** Formats one line of `outputs.jsonl`. */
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
