import type { ClientLoad, SecondStats } from '../protocol/events.js';
import type { HistoryPoint, LiveFigures, Percentiles, StagePoint } from '../protocol/snapshot.js';
import type { SampleResult } from '../session/in-flight-samples.js';
import { percentileOf } from './histogram.js';
import { timingsOf } from './timings.js';

const HISTORY_S = 60;
const RATE_WINDOW_S = 10;
const LATENCIES = ['ttft_ms', 'tpot_ms', 'latency_ms'] as const;

type Latency = (typeof LATENCIES)[number];

/** The figures on the dashboard. Time is the session's measured time, so a pause leaves no hole in them. */
export class RollingStats {
  private history: HistoryPoint[] = [];
  private second = 0;
  private samples = 0;
  private failed = 0;
  private tokens = 0;
  private tokensKnown = false;
  private streamedChunks = 0;
  private values: Record<Latency, number[]> = { ttft_ms: [], tpot_ms: [], latency_ms: [] };

  /** A long reply counts as it streams: a token for each chunk, put right when it ends. */
  constructor(
    private readonly chunksInFlight: () => number,
    private readonly onSecond: (pulse: Omit<SecondStats, 'in_flight' | keyof ClientLoad>) => void,
  ) {}

  add({ reply, status, attempt: { disturbed } }: SampleResult): void {
    this.tokens += Math.max(reply.outputTokens ?? 0, reply.chunkMs.length);
    this.tokensKnown ||= reply.outputTokens !== null;
    if (status === 'failed') this.failed++;
    if (status !== 'completed') return;
    this.samples++;
    if (disturbed) return;
    const { ttftMs, tpotMs, latencyMs } = timingsOf(reply, reply.chunkMs);
    const timings = { ttft_ms: ttftMs, tpot_ms: tpotMs, latency_ms: latencyMs };
    for (const name of LATENCIES) {
      const value = timings[name];
      if (value !== null) this.values[name].push(value);
    }
  }

  view(elapsedMs: number, stage: StagePoint | undefined): LiveFigures {
    this.advance(elapsedMs);
    this.countStreamed();
    const recent = this.history.slice(-RATE_WINDOW_S);
    const windowS = recent.length + elapsedMs / 1000 - this.second;
    const rate = (open: number, key: 'samples_per_s' | 'output_tokens_per_s'): number | null =>
      windowS < 1 ? null : recent.reduce((sum, point) => sum + (point[key] ?? 0), open) / windowS;
    const percentiles = (name: Latency): Percentiles => stage?.[name] ?? { p50: null, p99: null };
    return {
      samples_per_s: rate(this.samples, 'samples_per_s'),
      output_tokens_per_s: this.tokensKnown ? rate(this.tokens, 'output_tokens_per_s') : null,
      ttft_ms: percentiles('ttft_ms'),
      tpot_ms: percentiles('tpot_ms'),
      latency_ms: percentiles('latency_ms'),
      history: this.history,
    };
  }

  advance(elapsedMs: number): void {
    const second = Math.floor(elapsedMs / 1000);
    if (second > this.second) this.countStreamed();
    const steps = Math.min(second - this.second, HISTORY_S + 1);
    for (let step = 0; step < steps; step++) this.closeSecond();
    this.second = second;
  }

  private countStreamed(): void {
    const chunks = this.chunksInFlight();
    this.tokens += chunks - this.streamedChunks;
    this.tokensKnown ||= chunks > 0;
    this.streamedChunks = chunks;
  }

  private closeSecond(): void {
    const median = (name: Latency): number | null => percentileOf(Float64Array.from(this.values[name]).sort(), 50);
    const point = {
      samples_per_s: this.samples,
      output_tokens_per_s: this.tokensKnown ? this.tokens : null,
      ttft_ms: median('ttft_ms'),
      tpot_ms: median('tpot_ms'),
      latency_ms: median('latency_ms'),
    };
    this.history = [...this.history, point].slice(-HISTORY_S);
    this.onSecond({ ...point, failed_per_s: this.failed });
    this.samples = 0;
    this.failed = 0;
    this.tokens = 0;
    this.values = { ttft_ms: [], tpot_ms: [], latency_ms: [] };
  }
}
