import type { Load } from '../protocol/load.js';
import type { Figures, SloFigures } from '../protocol/report.js';
import type { Slo } from '../protocol/slo.js';
import type { Percentiles, StagePoint } from '../protocol/snapshot.js';
import type { SampleResult } from '../session/in-flight-samples.js';
import type { Stopwatch } from '../util/clock.js';
import { Histogram } from './histogram.js';
import { plansTimes, SloStats } from './slo.js';
import { timingsOf } from './timings.js';

const POINTS_KEPT = 100;

export interface EndedStage {
  stage: number;
  load: Load;
  durationMs: number;
}

/** A stage's figures as the report will have them. */
export type StageResult = Figures & { slo: SloFigures | null };

/** The live figures of each stage. A stage's are final once the next has begun and its own samples have ended. */
export class LiveStages {
  private readonly open = new Map<number, OpenStage>();
  private settled: StagePoint[];

  constructor(
    private readonly clock: Stopwatch,
    private readonly slo: Slo | null,
    earlier: StagePoint[],
  ) {
    this.settled = earlier;
  }

  begin(stage: number, load: Load): void {
    this.open.set(stage, new OpenStage(stage, load, this.clock, this.slo && new SloStats(this.slo)));
  }

  add(landing: SampleResult): void {
    this.open.get(landing.attempt.stage)?.add(landing);
  }

  /** Makes final the stages before `stage`. */
  settleBefore(stage: number): void {
    for (const [number, open] of this.open) if (number < stage) this.settle(number, open.point());
  }

  /** Makes final the last stage of a step. Its `result`, if it was judged, replaces the live figures. */
  finish(stage: number, result: StageResult | null): void {
    const open = this.open.get(stage);
    this.settleBefore(stage);
    if (open !== undefined) this.settle(stage, { ...open.point(), ...(result && pointOf(result)) });
  }

  durationMs(stage: number): number {
    return this.open.get(stage)?.durationMs ?? 0;
  }

  /** How long the samples of an open stage have taken, failed ones too. */
  meanMs(stage: number): number | null {
    return this.open.get(stage)?.meanMs ?? null;
  }

  points(): StagePoint[] {
    return [...this.settled, ...[...this.open.values()].map((open) => open.point())].slice(-POINTS_KEPT);
  }

  private settle(stage: number, point: StagePoint): void {
    this.open.delete(stage);
    if (point.completed + point.failed > 0) this.settled = [...this.settled, point].slice(-POINTS_KEPT);
  }
}

class OpenStage {
  private readonly startMs: number;
  private lastEndMs: number;
  private readonly counts = { completed: 0, failed: 0 };
  private readonly taken = { count: 0, totalMs: 0 };
  private tokens: number | null = 0;
  private readonly ttft = new Histogram();
  private readonly tpot = new Histogram();
  private readonly latency = new Histogram();

  constructor(
    private readonly stage: number,
    private readonly load: Load,
    private readonly clock: Stopwatch,
    private readonly slo: SloStats | null,
  ) {
    this.startMs = clock.read();
    this.lastEndMs = this.startMs;
  }

  get durationMs(): number {
    return this.lastEndMs - this.startMs;
  }

  get meanMs(): number | null {
    return this.taken.count === 0 ? null : this.taken.totalMs / this.taken.count;
  }

  add({ reply, status, attempt: { disturbed, plannedMs } }: SampleResult): void {
    this.lastEndMs = this.clock.read();
    const { ttftMs, tpotMs, latencyMs } = timingsOf(reply, reply.chunkMs);
    const waitMs = !plansTimes(this.load) ? 0 : (reply.sentMs ?? plannedMs) - plannedMs;
    const tokensHidden = Boolean(reply.hiddenTokens);
    this.slo?.add({ ttftMs, tpotMs, latencyMs, status, disturbed, waitMs, chunkMs: reply.chunkMs, tokensHidden });
    if (status !== 'cancelled') this.counts[status]++;
    if (status !== 'cancelled' && !disturbed) {
      this.taken.count++;
      this.taken.totalMs += reply.endedMs - plannedMs;
    }
    if (status !== 'completed') return;
    this.tokens = this.tokens === null || reply.outputTokens === null ? null : this.tokens + reply.outputTokens;
    if (disturbed) return;
    if (ttftMs !== null) this.ttft.add(ttftMs);
    if (tpotMs !== null) this.tpot.add(tpotMs);
    if (latencyMs !== null) this.latency.add(latencyMs);
  }

  point(): StagePoint {
    const { stage, load, counts, slo, durationMs } = this;
    const perSecond = (total: number | null): number | null =>
      total === null || counts.completed === 0 || durationMs <= 0 ? null : (total * 1000) / durationMs;
    return {
      stage,
      load,
      ...counts,
      samples_per_s: perSecond(counts.completed),
      output_tokens_per_s: perSecond(this.tokens),
      ttft_ms: percentiles(this.ttft),
      tpot_ms: percentiles(this.tpot),
      latency_ms: percentiles(this.latency),
      attainment: slo?.attainment ?? null,
      goodput_per_s: slo?.goodput(durationMs) ?? null,
      met: null,
    };
  }
}

function pointOf({ samples, throughput, tpot_ms, slo }: StageResult): Partial<StagePoint> {
  return {
    completed: samples.completed,
    failed: samples.failed,
    ...throughput,
    tpot_ms: { p50: tpot_ms.p50, p99: tpot_ms.p99 },
    attainment: slo?.attainment ?? null,
    met: slo?.met ?? null,
  };
}

function percentiles(histogram: Histogram): Percentiles {
  return { p50: histogram.percentile(50), p99: histogram.percentile(99) };
}
