import { Gauge } from '../metrics/gauge.js';
import { TimestampStats } from '../metrics/timestamp-stats.js';
import { Trend } from '../metrics/trend.js';
import type { EndedSample } from '../protocol/attempt.js';
import type { SecondStats, Workload } from '../protocol/events.js';
import type { GpuId } from '../protocol/gpu-id.js';
import { groupOf } from '../protocol/groups.js';
import type { Load } from '../protocol/load.js';
import type { ServerLoad } from '../protocol/metrics.js';
import type { GpuStageStats } from './gpu-stage-stats.js';
import { HostCpu } from './host-cpu.js';
import { OutputLengths } from './output-lengths.js';
import { ServerPolls } from './server-polls.js';
import { ReplicaSpeeds } from './slow-replica.js';
import type { StageTimeline } from './stage-timeline.js';
import { TokenChecks } from './token-checks.js';
import { type CacheHistory, UnintendedHits } from './warm-cache.js';

/** A send that is later than this is not just timer jitter. */
export const LATE_MS = 100;
/** Latency that grows by less than this share over a stage shows no backlog. */
export const STEADY_GROWTH = 0.25;
const SATURATED_PERCENT = 90;
/** A buffered stream has many chunks that arrive faster than a model writes, after a long wait. */
const BUFFERED = { chunks: 8, gapMs: 0.2, waitMs: 100 };

export type CheckedSample = EndedSample & { fewest_input_tokens: number };

/** Completed samples are `frozen` if a pause or a stall disturbed them, and otherwise `timed`. */
export type Counts = Record<'timed' | 'frozen' | 'failed' | 'gaps', number>;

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
  readonly hits: UnintendedHits;
  readonly lengths = new OutputLengths();
  readonly streams = { count: 0, buffered: 0 };
  readonly timestamps = new TimestampStats();
  readonly tokenChecks = new TokenChecks();
  readonly latency = new Trend();
  readonly polls = new Map<string, ServerPolls>();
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
    cache: CacheHistory,
    readonly beganMs: number,
    private readonly timeline: StageTimeline,
  ) {
    this.stage = stage;
    this.step = step;
    this.config = config;
    this.load = load;
    this.hits = new UnintendedHits(cache);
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
    const spanMs = this.timeline.measuredMs({ fromMs: this.times.first, toMs: this.times.lastEnded });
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
    this.hits.add(sample, workload);
    this.lengths.add(sample);
    if (sample.disturbed) return;
    this.speeds.add(sample);
    this.timestamps.add(sample);
    this.addStream(sample);
  }

  addSecond({ client_busy_percent: busy, client_delay_ms: delayMs, in_flight }: SecondStats): void {
    const { client } = this;
    client.seconds++;
    client.peakInFlight = Math.max(client.peakInFlight, in_flight);
    // A client that the machine keeps waiting is late without being busy.
    const isOverloaded = busy >= SATURATED_PERCENT || delayMs >= LATE_MS;
    if (!isOverloaded) return;
    client.overloaded++;
    client.busy.add(busy);
    client.delay.add(delayMs);
  }

  addLoad(worker: string, load: ServerLoad): void {
    if (load.waiting === null) return;
    const polls = this.polls.get(worker) ?? new ServerPolls();
    this.polls.set(worker, polls);
    polls.add(load.waiting, load);
  }

  private sendRate(count: number, lastSentMs: number): number | null {
    const spanMs = this.timeline.measuredMs({ fromMs: this.times.first, toMs: lastSentMs });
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

  private addStream({ sent_ms, chunk_ms: chunkMs }: EndedSample): void {
    if (sent_ms === null || chunkMs.length < BUFFERED.chunks) return;
    const firstMs = chunkMs[0] ?? 0;
    const gapMs = ((chunkMs[chunkMs.length - 1] ?? 0) - firstMs) / (chunkMs.length - 1);
    this.streams.count++;
    if (gapMs < BUFFERED.gapMs && firstMs - sent_ms >= BUFFERED.waitMs) this.streams.buffered++;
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
