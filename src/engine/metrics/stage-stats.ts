import type { EndedSample, TokenSource } from '../protocol/attempt.js';
import { groupOf } from '../protocol/groups.js';
import type { Load } from '../protocol/load.js';
import type { Figures } from '../protocol/report.js';
import type { Slo } from '../protocol/slo.js';
import type { Percentiles, StagePoint } from '../protocol/snapshot.js';
import { CacheStats, type CountedCache } from './cache-stats.js';
import { EXACT_GAPS, Series } from './series.js';
import { plansTimes, SloStats } from './slo.js';
import type { Measured } from './timeline.js';
import { TimestampStats } from './timestamp-stats.js';
import { type SampleTimings, sampleTimings } from './timings.js';

/** The sources run from the best to the worst. A total is only as good as its worst part. */
const SOURCES: TokenSource[] = ['usage', 'tokenizer', 'chunks'];
/** A live stage keeps this many values before a histogram takes over, so that its memory stays flat. */
const EXACT_LIVE_VALUES = 1024;

interface StatsOptions {
  /** Live statistics have ITL only if the SLO bounds it, since it is costly. */
  live?: boolean;
  exactGaps?: number;
  cache?: CacheStats;
  /** About how many samples will be added, if that is known. */
  expected?: number;
}

/**
 * The statistics of a stage, a session or a single second. The dashboard, the search, the report and `compare` all get
 * their figures from this class.
 */
export class StageStats {
  /** The completed samples in which a model generated no text. */
  emptyReplies = 0;
  readonly samples = { issued: 0, completed: 0, failed: 0, cancelled: 0, disturbed: 0, retries: 0 };
  readonly conversations = { started: 0, completed: 0, turns_not_sent: 0 };
  readonly slo: SloStats | null;
  readonly timings: Record<'ttft' | 'tpot' | 'itl' | 'latency' | 'lag', Series>;
  private readonly groupBy: string | undefined;
  /** The texts or documents in the completed embeddings or rerank requests. */
  private inputs = 0;
  private readonly itlBounded: boolean;
  private readonly keepsItl: boolean;
  private readonly cache: CacheStats;
  private readonly errors = new Map<string, Figures['errors'][number]>();
  private readonly tokens: Figures['tokens'] = { input: 0, output: 0, source: null };
  private readonly timestamps = new TimestampStats();

  /** `loads` gives the load of each stage. */
  constructor(
    slo: Slo | null = null,
    private readonly loads: ReadonlyMap<number, Load> = new Map(),
    { live = false, exactGaps = EXACT_GAPS, cache = new CacheStats(), expected }: StatsOptions = {},
  ) {
    this.cache = cache;
    const exactUpTo = live ? EXACT_LIVE_VALUES : Number.POSITIVE_INFINITY;
    const series = (): Series => new Series(exactUpTo, expected);
    const itl = new Series(Math.min(exactGaps, exactUpTo));
    this.itlBounded = slo?.bounds.some(({ figure }) => figure === 'itl') ?? false;
    this.keepsItl = !live || this.itlBounded;
    this.timings = { ttft: series(), tpot: series(), itl, latency: series(), lag: series() };
    this.groupBy = slo?.group_by;
    this.slo = slo && new SloStats(slo, exactUpTo);
  }

  add(sample: EndedSample, timings: SampleTimings = sampleTimings(sample)): void {
    const { status, disturbed, error, chunk_ms: chunkMs } = sample;
    if (this.slo !== null) {
      const load = this.loads.get(sample.stage);
      const waitMs = load && plansTimes(load) ? (timings.lagMs ?? 0) : 0;
      const group = groupOf(this.groupBy, sample);
      this.slo.add({
        ...timings,
        group,
        status,
        disturbed,
        chunkMs,
        waitMs,
        tokensHidden: Boolean(sample.hidden_tokens),
      });
    }
    this.samples.issued++;
    this.samples[status]++;
    this.samples.retries += sample.attempt - 1;
    if (disturbed) this.samples.disturbed++;
    if (sample.turns) this.addTurn(sample.turn ?? 0, sample.turns, status === 'completed');
    if (status === 'failed' && error !== null) {
      const group = this.errors.get(error.kind) ?? { kind: error.kind, count: 0, example: error.message };
      this.errors.set(error.kind, { ...group, count: group.count + 1 });
    }
    if (status !== 'completed') return;
    if (sample.token_source !== null && sample.output === '' && !sample.input_count) this.emptyReplies++;
    this.inputs += sample.input_count ?? 0;
    this.addTokens(sample);
    this.cache.add(sample);
    if (disturbed) return;
    this.addTimings(timings, chunkMs);
    this.timestamps.add(sample);
  }

  /** `counted` supplies the use of the prefix cache if the replies did not report it. */
  figures({ durationMs, pausedMs }: Measured, counted?: CountedCache): Figures {
    const { ttft, tpot, itl, latency, lag } = this.timings;
    return {
      duration_s: durationMs / 1000,
      paused_s: pausedMs / 1000,
      samples: this.samples,
      errors: [...this.errors.values()].sort((a, b) => b.count - a.count),
      tokens: {
        ...(this.samples.completed > 0 ? this.tokens : { input: null, output: null, source: null }),
        ...this.cache.figures(this.tokens.input, counted),
      },
      throughput: this.throughput(durationMs),
      ttft_ms: ttft.summarize(),
      tpot_ms: tpot.summarize(),
      itl_ms: itl.summarize(),
      latency_ms: latency.summarize(),
      schedule_lag_ms: lag.summarize(),
      ...this.timestamps.figures(),
    };
  }

  point(stage: number, load: Load, durationMs: number, counted?: CountedCache): StagePoint {
    return { stage, load, ...this.liveFigures(durationMs, counted) };
  }

  /** Returns the part of the figures that the dashboard shows, which is cheap enough for every snapshot. */
  liveFigures(durationMs: number, counted?: CountedCache): Omit<StagePoint, 'stage' | 'load'> {
    const percentiles = (series: Series): Percentiles => ({ p50: series.percentile(50), p99: series.percentile(99) });
    const slo = this.slo?.figures();
    return {
      completed: this.samples.completed,
      failed: this.samples.failed,
      ...this.throughput(durationMs),
      ttft_ms: percentiles(this.timings.ttft),
      tpot_ms: percentiles(this.timings.tpot),
      latency_ms: percentiles(this.timings.latency),
      ...(this.itlBounded && { itl_ms: percentiles(this.timings.itl) }),
      cache_hit_rate: this.cache.figures(this.tokens.input, counted).cache_hit_rate,
      attainment: slo?.attainment ?? null,
      met: null,
      ...(slo && { missed_so_far: slo.attainment !== null && !slo.met, missed_bounds: slo.missed_bounds }),
    };
  }

  private throughput(durationMs: number): Figures['throughput'] {
    const perSecond = (total: number | null): number | null =>
      this.samples.completed > 0 && total !== null && durationMs > 0 ? (total * 1000) / durationMs : null;
    return {
      samples_per_s: perSecond(this.samples.completed),
      output_tokens_per_s: perSecond(this.tokens.output),
      inputs_per_s: perSecond(this.inputs || null),
      input_tokens_per_s: perSecond(this.tokens.input),
      goodput_per_s: this.slo?.goodput(durationMs) ?? null,
    };
  }

  /** A total with an unknown part is unknown. */
  private addTokens({ input_tokens, output_tokens, token_source }: EndedSample): void {
    const { tokens } = this;
    tokens.input = tokens.input === null || input_tokens === null ? null : tokens.input + input_tokens;
    tokens.output = tokens.output === null || output_tokens === null ? null : tokens.output + output_tokens;
    tokens.source = SOURCES.findLast((source) => source === tokens.source || source === token_source) ?? null;
  }

  private addTurn(turn: number, turns: number, completed: boolean): void {
    const turnsLeft = turns - turn - 1;
    if (turn === 0) this.conversations.started++;
    if (!completed) this.conversations.turns_not_sent += turnsLeft;
    else if (turnsLeft === 0) this.conversations.completed++;
  }

  private addTimings({ ttftMs, tpotMs, latencyMs, lagMs }: SampleTimings, chunkMs: ArrayLike<number>): void {
    const { ttft, tpot, itl, latency, lag } = this.timings;
    ttft.add(ttftMs);
    tpot.add(tpotMs);
    latency.add(latencyMs);
    lag.add(lagMs);
    if (!this.keepsItl) return;
    for (let index = 1; index < chunkMs.length; index++) itl.add((chunkMs[index] ?? 0) - (chunkMs[index - 1] ?? 0));
  }
}
