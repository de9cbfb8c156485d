import type { EndedSample } from '../protocol/attempt.js';
import type { ClientLoad, SecondStats } from '../protocol/events.js';
import type { HistoryPoint, LiveFigures, StagePoint } from '../protocol/snapshot.js';
import { StageStats } from './stage-stats.js';

const HISTORY_S = 60;
const RATE_WINDOW_S = 10;
const UNKNOWN_PERCENTILES = { p50: null, p99: null };

/** The last minute, second by second. It runs on the session's measured time, so a pause leaves no gap in it. */
export class RollingStats {
  private history: HistoryPoint[] = [];
  private second = 0;
  private sinceS = 0;
  private stats = liveStats();
  /** A long reply counts as it streams, at a token for each chunk, and is corrected when it ends. */
  private tokens = 0;
  private tokensKnown = false;
  private streamedChunks = 0;

  constructor(
    private readonly chunksInFlight: () => number,
    private readonly onSecond: (second: Omit<SecondStats, keyof ClientLoad | 'in_flight'>) => void,
  ) {}

  add(sample: EndedSample): void {
    this.stats.add(sample);
    this.tokens += Math.max(sample.output_tokens ?? 0, sample.chunk_ms.length);
    this.tokensKnown ||= sample.output_tokens !== null;
  }

  /** Starts the rates and their history again. */
  forgetPast(elapsedMs: number): void {
    this.advance(elapsedMs);
    this.sinceS = elapsedMs / 1000;
    this.history = [];
    this.stats = liveStats();
    this.tokens = 0;
  }

  view(elapsedMs: number, stage: StagePoint | undefined): LiveFigures {
    this.advance(elapsedMs);
    this.countStreamed();
    const recent = this.history.slice(-RATE_WINDOW_S);
    const windowS = Math.min(recent.length + elapsedMs / 1000 - this.second, elapsedMs / 1000 - this.sinceS);
    const rate = (thisSecond: number, key: 'samples_per_s' | 'output_tokens_per_s'): number | null =>
      windowS < 1 ? null : recent.reduce((sum, point) => sum + (point[key] ?? 0), thisSecond) / windowS;
    return {
      samples_per_s: rate(this.stats.samples.completed, 'samples_per_s'),
      output_tokens_per_s: this.tokensKnown ? rate(this.tokens, 'output_tokens_per_s') : null,
      ttft_ms: stage?.ttft_ms ?? UNKNOWN_PERCENTILES,
      tpot_ms: stage?.tpot_ms ?? UNKNOWN_PERCENTILES,
      latency_ms: stage?.latency_ms ?? UNKNOWN_PERCENTILES,
      ...(stage?.itl_ms && { itl_ms: stage.itl_ms }),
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
    const { samples, timings } = this.stats;
    const point = {
      samples_per_s: samples.completed,
      output_tokens_per_s: this.tokensKnown ? this.tokens : null,
      ttft_ms: timings.ttft.percentile(50),
      tpot_ms: timings.tpot.percentile(50),
      latency_ms: timings.latency.percentile(50),
    };
    this.history = [...this.history, point].slice(-HISTORY_S);
    this.onSecond({
      ...point,
      failed_per_s: samples.failed,
      ttft_p99_ms: timings.ttft.percentile(99),
      tpot_p99_ms: timings.tpot.percentile(99),
      latency_p99_ms: timings.latency.percentile(99),
    });
    this.stats = liveStats();
    this.tokens = 0;
  }
}

function liveStats(): StageStats {
  return new StageStats(null, new Map(), { live: true });
}
