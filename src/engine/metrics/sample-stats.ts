import type { Load } from '../protocol/load.js';
import type { Figures, TokenSource } from '../protocol/report.js';
import type { Slo } from '../protocol/slo.js';
import type { SampleRecord } from '../store/reader.js';
import { EXACT_GAPS, Series } from './series.js';
import { plansTimes, SloStats } from './slo.js';
import type { Measured } from './timeline.js';
import type { SampleTimings } from './timings.js';

/** From the best to the worst. A total is only as good as its worst part. */
const SOURCES: TokenSource[] = ['usage', 'tokenizer', 'chunks'];

/** Adds up samples into the figures of a session or a stage. */
export class SampleStats {
  /** Completed samples in which a model generated nothing. */
  emptyReplies = 0;
  private readonly samples = { issued: 0, completed: 0, failed: 0, cancelled: 0, disturbed: 0, retries: 0 };
  private readonly errors = new Map<string, Figures['errors'][number]>();
  private readonly tokens: Figures['tokens'] = { input: 0, output: 0, source: null };
  private readonly ttft = new Series();
  private readonly tpot = new Series();
  private readonly itl = new Series(EXACT_GAPS);
  private readonly latency = new Series();
  private readonly lag = new Series();

  readonly slo: SloStats | null;

  /** `loads` are those of the session's stages. */
  constructor(
    slo: Slo | null = null,
    private readonly loads: ReadonlyMap<number, Load> = new Map(),
  ) {
    this.slo = slo && new SloStats(slo);
  }

  add(sample: SampleRecord, timings: SampleTimings): void {
    if (this.slo !== null) {
      const { status, disturbed, stage, chunk_ms: chunkMs } = sample;
      const load = this.loads.get(stage);
      this.slo.add({
        ttftMs: timings.ttftMs,
        tpotMs: timings.tpotMs,
        latencyMs: timings.latencyMs,
        status,
        disturbed,
        chunkMs,
        tokensHidden: Boolean(sample.hidden_tokens),
        waitMs: load && plansTimes(load) ? (timings.lagMs ?? 0) : 0,
      });
    }
    this.samples.issued++;
    this.samples[sample.status]++;
    this.samples.retries += sample.attempt - 1;
    if (sample.disturbed) this.samples.disturbed++;
    if (sample.status === 'failed' && sample.error !== null) {
      const { kind, message } = sample.error;
      const group = this.errors.get(kind) ?? { kind, count: 0, example: message };
      this.errors.set(kind, { ...group, count: group.count + 1 });
    }
    if (sample.status !== 'completed') return;
    if (sample.token_source !== null && sample.output === '') this.emptyReplies++;
    this.addTokens(sample);
    if (!sample.disturbed) this.addTimings(timings, sample.chunk_ms);
  }

  figures({ durationMs, pausedMs }: Measured): Figures {
    const any = this.samples.completed > 0;
    const tokens = any ? this.tokens : { input: null, output: null, source: null };
    const perSecond = (total: number | null): number | null =>
      any && total !== null && durationMs > 0 ? (total * 1000) / durationMs : null;
    return {
      duration_s: durationMs / 1000,
      paused_s: pausedMs / 1000,
      samples: this.samples,
      errors: [...this.errors.values()].sort((a, b) => b.count - a.count),
      tokens,
      throughput: {
        samples_per_s: perSecond(this.samples.completed),
        output_tokens_per_s: perSecond(tokens.output),
        goodput_per_s: this.slo?.goodput(durationMs) ?? null,
      },
      ttft_ms: this.ttft.summarize(),
      tpot_ms: this.tpot.summarize(),
      itl_ms: this.itl.summarize(),
      latency_ms: this.latency.summarize(),
      schedule_lag_ms: this.lag.summarize(),
    };
  }

  /** A total with an unknown part is unknown. */
  private addTokens({ input_tokens, output_tokens, token_source }: SampleRecord): void {
    const { tokens } = this;
    tokens.input = tokens.input === null || input_tokens === null ? null : tokens.input + input_tokens;
    tokens.output = tokens.output === null || output_tokens === null ? null : tokens.output + output_tokens;
    tokens.source = SOURCES.findLast((source) => source === tokens.source || source === token_source) ?? null;
  }

  private addTimings(timings: SampleTimings, chunkMs: Float64Array): void {
    this.ttft.add(timings.ttftMs);
    this.tpot.add(timings.tpotMs);
    this.latency.add(timings.latencyMs);
    this.lag.add(timings.lagMs);
    for (let index = 1; index < chunkMs.length; index++)
      this.itl.add((chunkMs[index] ?? 0) - (chunkMs[index - 1] ?? 0));
  }
}
