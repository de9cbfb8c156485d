import { Gauge } from '../metrics/gauge.js';
import { Trend } from '../metrics/trend.js';
import type { EndedSample } from '../protocol/attempt.js';
import type { SecondStats, Workload } from '../protocol/events.js';
import type { GpuId } from '../protocol/gpu-id.js';
import { groupOf } from '../protocol/groups.js';
import type { Load } from '../protocol/load.js';
import type { ServerLoad } from '../protocol/metrics.js';
import type { GpuStageStats } from './gpu-stage-stats.js';
import { HostCpu } from './host-cpu.js';
import { ReplicaSpeeds } from './slow-replica.js';
import type { StageTimeline } from './stage-timeline.js';
import { TokenChecks } from './token-checks.js';

/** A send that is later than this is not just timer jitter. */
export const LATE_MS = 100;
/** Latency that grows by less than this share over a stage shows no backlog. */
export const STEADY_GROWTH = 0.25;
const SATURATED_PERCENT = 90;
/** A chat template adds fewer tokens than this to a prompt. */
const TEMPLATE_TOKENS = 100;
/** A server that admits requests between its steps always has a few waiting. */
const QUEUE_SHARE = 0.1;
const CACHE_FULL_PERCENT = 90;
/** A tokenizer misses special tokens, and may split a text differently from the model. */
const MISCOUNT = { share: 0.2, tokens: 4 };
/** A buffered stream has many chunks that arrive faster than a model writes, after a long wait. */
const BUFFERED = { chunks: 8, gapMs: 0.2, waitMs: 100 };

export type CheckedSample = EndedSample & { fewest_input_tokens: number };

/** Completed samples are `frozen` if a pause or a stall disturbed them, and otherwise `timed`. */
export type Counts = Record<'timed' | 'frozen' | 'failed' | 'gaps', number>;

/** Counts the completed samples that asked for an exact length and have a token count. */
export interface Lengths {
  compared: number;
  shorter: number;
  longer: number;
  furthest: { sample: number; asked: number; got: number } | null;
}

/** Counts a server's polls, those that found a queue, and those that also found a full KV cache. */
export interface Polls {
  count: number;
  queued: number;
  cacheFull: number;
  peakRunning: number;
  /** The polls that found a queue while `peakRunning` requests ran. */
  queuedAtPeak: number;
}

/** Tells which prompts the servers have seen before. The stages of one configuration share it. */
export interface CacheHistory {
  /** An earlier configuration has sent them the dataset. */
  isWarm: boolean;
  /** The lowest id of a sample or conversation that they are known to have had. */
  firstRow: number;
}

/** Holds the evidence of one stage, in memory that does not grow with the samples. */
export class StageEvidence {
  readonly stage: number;
  readonly step: number;
  readonly config?: number;
  readonly load: Load;
  readonly counts = noCounts();
  readonly groupCounts = new Map<string, Counts>();
  readonly speeds = new ReplicaSpeeds();
  /** `slowToSend` counts the late samples that lost most of their time after being issued. */
  readonly sends = { count: 0, late: 0, slowToSend: 0, worstMs: 0 };
  /** An arrival of the load is one sample, or the first turn of a conversation. `samples` counts all that they bring. */
  readonly arrivals = { count: 0, late: 0, samples: 0, lastSentMs: 0 };
  /** The gauges cover the overloaded seconds. */
  readonly client = { seconds: 0, overloaded: 0, busy: new Gauge(), delay: new Gauge(), peakInFlight: 0 };
  /** `cached` counts the hits that the workload did not intend, and `repeated` the tokens sent again whose hits cannot be told apart. */
  readonly input = { total: 0, cached: 0, repeated: 0 };
  readonly lengths: Lengths = { compared: 0, shorter: 0, longer: 0, furthest: null };
  readonly streams = { count: 0, buffered: 0 };
  readonly merges = { chunks: { count: 0, merged: 0 }, firstChunks: { count: 0, merged: 0 } };
  readonly tokenChecks = new TokenChecks();
  readonly latency = new Trend();
  readonly polls = new Map<string, Polls>();
  readonly hostCpu = new HostCpu();
  readonly gpuStats = new Map<GpuId, GpuStageStats>();
  /** Counts the samples of each earlier stage that were still in flight when this one began. */
  readonly inherited = new Map<StageEvidence, { count: number; untilMs: number }>();
  /** One worker was down, paused or held during this stage. */
  workerAbsent = false;
  private readonly times = { first: Number.POSITIVE_INFINITY, lastSent: 0, lastEnded: 0, inFlightMs: 0 };

  constructor(
    { stage, step, config, load }: Pick<StageEvidence, 'stage' | 'step' | 'config' | 'load'>,
    readonly workers: number,
    private readonly cache: CacheHistory,
    readonly beganMs: number,
    private readonly phases: StageTimeline,
  ) {
    this.stage = stage;
    this.step = step;
    this.config = config;
    this.load = load;
  }

  /** The rate leaves out the time in which the last samples drained. */
  get sentPerS(): number | null {
    return this.sendRate(this.sends.count, this.times.lastSent);
  }

  /** This is in the unit of `--rate`. */
  get arrivalsPerS(): number | null {
    return this.sendRate(this.arrivals.count, this.arrivals.lastSentMs);
  }

  /** This is over 1 only for conversations. */
  get samplesPerArrival(): number {
    return this.arrivals.samples / this.arrivals.count || 1;
  }

  get meanInFlight(): number {
    const spanMs = this.phases.measuredMs({ fromMs: this.times.first, toMs: this.times.lastEnded });
    return spanMs > 0 ? this.times.inFlightMs / spanMs : 0;
  }

  /** Returns the share of the sending time that lay before `atMs`. */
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
    count(this.counts, sample);
    const group = groupOf(workload?.group_by, sample);
    if (group !== null) this.groupCounts.set(group, count(this.groupCounts.get(group) ?? noCounts(), sample));
    this.tokenChecks.add(sample, workload);
    if (sample.status !== 'completed') return;
    if (!sample.disturbed) this.speeds.add(sample);
    this.addInput(sample, workload);
    this.compareLength(sample);
    if (sample.disturbed) return;
    this.addStream(sample);
    this.addMerges(sample);
  }

  addSecond({ client_busy_percent: busy, client_delay_ms: delayMs, in_flight }: SecondStats): void {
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
    const polls = this.polls.get(worker) ?? { count: 0, queued: 0, cacheFull: 0, peakRunning: 0, queuedAtPeak: 0 };
    this.polls.set(worker, polls);
    polls.count++;
    if (running !== null && running > polls.peakRunning)
      Object.assign(polls, { peakRunning: running, queuedAtPeak: 0 });
    if (waiting < Math.max(1, QUEUE_SHARE * (running ?? 0))) return;
    polls.queued++;
    if (running && running === polls.peakRunning) polls.queuedAtPeak++;
    if ((kv_cache_percent ?? 0) >= CACHE_FULL_PERCENT) polls.cacheFull++;
  }

  private sendRate(count: number, lastSentMs: number): number | null {
    const spanMs = this.phases.measuredMs({ fromMs: this.times.first, toMs: lastSentMs });
    return spanMs > 0 ? ((count - 1) * 1000) / spanMs : null;
  }

  private addTimes({ planned_ms, issued_ms, sent_ms, ended_ms, disturbed, status, turn, turns }: EndedSample): void {
    if (sent_ms === null || ended_ms === null) return;
    const { sends, arrivals, times } = this;
    sends.count++;
    if (!turn) {
      arrivals.count++;
      arrivals.samples += turns ?? 1;
      arrivals.lastSentMs = Math.max(arrivals.lastSentMs, sent_ms);
    }
    times.first = Math.min(times.first, sent_ms);
    times.lastSent = Math.max(times.lastSent, sent_ms);
    times.lastEnded = Math.max(times.lastEnded, ended_ms);
    if (disturbed) return;
    times.inFlightMs += ended_ms - issued_ms;
    if (status === 'completed') this.latency.add(planned_ms, ended_ms - planned_ms);
    if (sent_ms - planned_ms < LATE_MS) return;
    sends.late++;
    if (!turn) arrivals.late++;
    sends.worstMs = Math.max(sends.worstMs, sent_ms - planned_ms);
    if (sent_ms - issued_ms > issued_ms - planned_ms) sends.slowToSend++;
  }

  private addInput(ended: EndedSample, workload: Workload | null): void {
    const { sample, conversation = null, input_tokens: tokens, cached_tokens: cached } = ended;
    if (tokens === null) return;
    const { input } = this;
    const rows = workload?.cycle_rows ?? Number.POSITIVE_INFINITY;
    const { cache } = this;
    cache.firstRow = Math.min(cache.firstRow, conversation ?? sample);
    const wasSent = (conversation ?? sample) - cache.firstRow >= rows || (cache.isWarm && Number.isFinite(rows));
    const isRepeat = wasSent && tokens > TEMPLATE_TOKENS;
    input.total += tokens;
    // A conversation is meant to find its own history in the cache, but not that of an earlier pass.
    if (conversation !== null) input.repeated += isRepeat && cached !== 0 ? tokens : 0;
    else if (workload?.shares_prefixes) return;
    else if (cached === null) input.repeated += isRepeat ? tokens : 0;
    // A server always recomputes the last token, so all but one is the whole prompt.
    else if (cached > TEMPLATE_TOKENS || cached >= tokens - 1) input.cached += cached;
  }

  private addMerges({ chunk_ms, merged_chunks, merged_first_chunks }: EndedSample): void {
    const { chunks, firstChunks } = this.merges;
    chunks.count += chunk_ms.length;
    chunks.merged += merged_chunks ?? 0;
    firstChunks.count += Math.min(1, chunk_ms.length);
    firstChunks.merged += merged_first_chunks ?? 0;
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
    if (Math.abs(got - asked) > worstMissTokens(lengths)) lengths.furthest = { sample, asked, got };
  }
}

function noCounts(): Counts {
  return { timed: 0, frozen: 0, failed: 0, gaps: 0 };
}

function count(counts: Counts, { status, disturbed, chunk_ms }: EndedSample): Counts {
  if (status === 'failed') counts.failed++;
  if (status !== 'completed') return counts;
  counts[disturbed ? 'frozen' : 'timed']++;
  if (!disturbed) counts.gaps += Math.max(0, chunk_ms.length - 1);
  return counts;
}

export function worstMissTokens({ furthest }: Lengths): number {
  return furthest === null ? 0 : Math.abs(furthest.got - furthest.asked);
}
