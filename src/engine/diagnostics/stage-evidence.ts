import { Gauge } from '../metrics/gauge.js';
import { Trend } from '../metrics/trend.js';
import type { EndedSample } from '../protocol/attempt.js';
import type { SecondStats, Workload } from '../protocol/events.js';
import type { Load } from '../protocol/load.js';
import type { ServerLoad } from '../protocol/metrics.js';
import type { GpuStageStats } from './gpu-stage-stats.js';
import type { StageTimeline } from './stage-timeline.js';
import { TokenChecks } from './token-checks.js';

/** Beyond this, lateness is no longer the jitter of timers. */
export const LATE_MS = 100;
/** Latency that grows by less than this share over a stage shows no backlog. */
export const STEADY_GROWTH = 0.25;
const SATURATED_PERCENT = 90;
/** More than a chat template puts before every prompt. */
const TEMPLATE_TOKENS = 100;
/** A server that admits requests between its steps always has a few waiting. */
const QUEUE_SHARE = 0.1;
const CACHE_FULL_PERCENT = 90;
/** A tokenizer misses special tokens, and may cut a text otherwise than the model did. */
const MISCOUNT = { share: 0.2, tokens: 4 };
/** Many chunks that came faster than a model writes, after a wait in which it could have written them. */
const BUFFERED = { chunks: 8, gapMs: 0.2, waitMs: 100 };

export type CheckedSample = EndedSample & { fewest_input_tokens: number };

/** Completed samples whose length was fixed by the request and counted by the server or a tokenizer. */
export interface Lengths {
  compared: number;
  shorter: number;
  longer: number;
  furthest: { sample: number; asked: number; got: number } | null;
}

/** How often a server was asked for its load, how often it had a queue, and how often a full cache with that. */
export interface Polls {
  count: number;
  queued: number;
  cacheFull: number;
}

/** What the warnings and the verdict know of one stage. Its size does not grow with the samples. */
export class StageEvidence {
  /** `timed` were completed and not frozen, and `frozen` are the other completed ones. */
  readonly counts = { timed: 0, frozen: 0, failed: 0, gaps: 0 };
  /** `leaving` were issued on time, or nearly, and then slow to be sent. */
  readonly sends = { count: 0, late: 0, leaving: 0, worstMs: 0 };
  /** The gauges cover the overloaded seconds. */
  readonly client = { seconds: 0, overloaded: 0, busy: new Gauge(), delay: new Gauge(), peakInFlight: 0 };
  /** Input tokens: all, those that the server had cached, and those sent again to one that does not say. */
  readonly input = { total: 0, cached: 0, repeated: 0 };
  readonly lengths: Lengths = { compared: 0, shorter: 0, longer: 0, furthest: null };
  /** Replies of many chunks, and those of them that came all at once. */
  readonly streams = { count: 0, buffered: 0 };
  readonly tokenChecks = new TokenChecks();
  readonly latency = new Trend();
  readonly polls = new Map<string, Polls>();
  readonly cards = new Map<number, GpuStageStats>();
  /** The samples of earlier stages that were in flight when it began, and when the last of them ended. */
  readonly inherited = new Map<StageEvidence, { count: number; untilMs: number }>();
  /** A worker was down, paused or held in it while others could go on. */
  shorthanded = false;
  private readonly times = { first: Number.POSITIVE_INFINITY, lastSent: 0, lastEnded: 0, flownMs: 0 };

  constructor(
    readonly stage: number,
    readonly step: number,
    readonly load: Load,
    readonly beganMs: number,
    private readonly phases: StageTimeline,
  ) {}

  /** Without the time in which the last samples drained. */
  get sentPerS(): number | null {
    const spanMs = this.phases.measuredMs({ fromMs: this.times.first, toMs: this.times.lastSent });
    return spanMs > 0 ? ((this.sends.count - 1) * 1000) / spanMs : null;
  }

  get meanInFlight(): number {
    const spanMs = this.phases.measuredMs({ fromMs: this.times.first, toMs: this.times.lastEnded });
    return spanMs > 0 ? this.times.flownMs / spanMs : 0;
  }

  /** The share of its time of sending that lay before `atMs`. */
  sentBefore(atMs: number): number {
    const { first, lastSent } = this.times;
    return atMs <= first ? 0 : Math.min(1, (atMs - first) / (lastSent - first));
  }

  inherit(from: StageEvidence, endedMs: number): void {
    const { count = 0, untilMs = 0 } = this.inherited.get(from) ?? {};
    this.inherited.set(from, { count: count + 1, untilMs: Math.max(untilMs, endedMs) });
  }

  addSample(sample: CheckedSample, workload: Workload | null): void {
    this.addTimes(sample);
    if (sample.status === 'failed') this.counts.failed++;
    if (sample.status !== 'completed') return;
    this.counts[sample.disturbed ? 'frozen' : 'timed']++;
    if (!sample.disturbed) this.counts.gaps += Math.max(0, sample.chunk_ms.length - 1);
    this.addInput(sample, workload?.cycle_rows ?? null);
    this.compareLength(sample);
    this.tokenChecks.add(sample, workload);
    if (!sample.disturbed) this.addStream(sample);
  }

  addPulse({ client_busy_percent: busy, client_delay_ms: delayMs, in_flight }: SecondStats): void {
    const { client } = this;
    client.seconds++;
    client.peakInFlight = Math.max(client.peakInFlight, in_flight);
    // A client that the machine keeps waiting is late without being busy.
    if (!(busy >= SATURATED_PERCENT || delayMs >= LATE_MS)) return;
    client.overloaded++;
    client.busy.add(busy);
    client.delay.add(delayMs);
  }

  addLoad(worker: string, { waiting, running, kv_cache_percent }: ServerLoad): void {
    if (waiting === null) return;
    const polls = this.polls.get(worker) ?? { count: 0, queued: 0, cacheFull: 0 };
    this.polls.set(worker, polls);
    polls.count++;
    if (waiting < Math.max(1, QUEUE_SHARE * (running ?? 0))) return;
    polls.queued++;
    if ((kv_cache_percent ?? 0) >= CACHE_FULL_PERCENT) polls.cacheFull++;
  }

  private addTimes({ planned_ms, issued_ms, sent_ms, ended_ms, disturbed, status }: EndedSample): void {
    if (sent_ms === null || ended_ms === null) return;
    const { sends, times } = this;
    sends.count++;
    times.first = Math.min(times.first, sent_ms);
    times.lastSent = Math.max(times.lastSent, sent_ms);
    times.lastEnded = Math.max(times.lastEnded, ended_ms);
    if (disturbed) return;
    times.flownMs += ended_ms - issued_ms;
    if (status === 'completed') this.latency.add(planned_ms, ended_ms - planned_ms);
    if (sent_ms - planned_ms < LATE_MS) return;
    sends.late++;
    sends.worstMs = Math.max(sends.worstMs, sent_ms - planned_ms);
    if (sent_ms - issued_ms > issued_ms - planned_ms) sends.leaving++;
  }

  private addInput({ sample, input_tokens: tokens, cached_tokens: cached }: EndedSample, rows: number | null): void {
    if (tokens === null) return;
    this.input.total += tokens;
    if (cached === null) {
      if (rows !== null && sample >= rows && tokens > TEMPLATE_TOKENS) this.input.repeated += tokens;
      // A server computes the last token anew, so all but one is the whole prompt.
    } else if (cached > TEMPLATE_TOKENS || cached >= tokens - 1) this.input.cached += cached;
  }

  private addStream({ sent_ms, chunk_ms: chunkMs }: EndedSample): void {
    if (sent_ms === null || chunkMs.length < BUFFERED.chunks) return;
    const firstMs = chunkMs[0] ?? 0;
    const gapMs = ((chunkMs[chunkMs.length - 1] ?? 0) - firstMs) / (chunkMs.length - 1);
    this.streams.count++;
    if (gapMs < BUFFERED.gapMs && firstMs - sent_ms >= BUFFERED.waitMs) this.streams.buffered++;
  }

  /** A chunk may hold any number of tokens, so chunks prove no difference. */
  private compareLength({ sample, asked_tokens: asked, output_tokens: got, token_source }: EndedSample): void {
    if (asked === null || got === null || token_source === null || token_source === 'chunks') return;
    const { lengths } = this;
    lengths.compared++;
    const tolerance = token_source === 'usage' ? 0 : Math.max(MISCOUNT.tokens, MISCOUNT.share * asked);
    if (Math.abs(got - asked) <= tolerance) return;
    lengths[got < asked ? 'shorter' : 'longer']++;
    if (Math.abs(got - asked) > missOf(lengths)) lengths.furthest = { sample, asked, got };
  }
}

/** By how many tokens the furthest reply missed its length. */
export function missOf({ furthest }: Lengths): number {
  return furthest === null ? 0 : Math.abs(furthest.got - furthest.asked);
}
