import { StageStats } from '../metrics/stage-stats.js';
import { type Measured, type Timeline, type TimeSpan, united } from '../metrics/timeline.js';
import { sampleTimings } from '../metrics/timings.js';
import { type FigureKey, STATISTICS, type Timing } from '../protocol/figure-keys.js';
import { isClosedLoop, type Load } from '../protocol/load.js';
import type { Figures } from '../protocol/report.js';
import type { Slo } from '../protocol/slo.js';
import type { SampleRecord } from '../store/sample-reader.js';
import { CELLS } from './blocks.js';
import { type Estimate, rateEstimate, shareEstimate, timingEstimates } from './estimates.js';
import { TimeSeries } from './time-series.js';

const MAX_RAMP_SHARE = 1 / 3;

/** A level pools all the stages that one session ran at one load. */
export interface Level {
  load: Load;
  stages: number[];
  figures: Figures;
  /** With `steady`, the noise is read without the ramps up to a fixed concurrency and down from it. */
  estimates(steady: boolean): Map<FigureKey, Estimate>;
}

/** Says whether the load waits for samples to end before it sends more, so that no queue can grow without bound. */
export function isSelfLimiting(load: Load): boolean {
  return isClosedLoop(load) || (load.mode === 'burst' && load.concurrency !== null);
}

/** Adds up a level's samples as the report does, and keeps their time series to estimate the noise. */
export class LevelStats {
  private readonly stats: StageStats;
  private readonly stretches: TimeSpan[];
  private readonly measured: Measured;
  private readonly timings = {
    ttft: new TimeSeries(),
    tpot: new TimeSeries(),
    itl: new TimeSeries(),
    latency: new TimeSeries(),
  };
  private readonly failures = new TimeSeries();
  private readonly done = new Float64Array(CELLS);
  private readonly inputs = new Float64Array(CELLS);
  private readonly inputTokens = new Float64Array(CELLS);
  private readonly outputTokens = new Float64Array(CELLS);
  private readonly good = new Float64Array(CELLS);
  private goodSoFar = 0;
  private servedCells = 0;
  private samplesWithGaps = 0;

  /** `spans` has the first issue and the last end of each stage. */
  constructor(
    private readonly load: Load,
    private readonly spans: ReadonlyMap<number, TimeSpan>,
    private readonly timeline: Timeline,
    slo: Slo | null,
  ) {
    this.stats = new StageStats(slo, new Map([...spans.keys()].map((stage) => [stage, load])));
    this.stretches = united(spans.values());
    this.measured = timeline.measureAll(spans.values());
  }

  add(sample: SampleRecord): void {
    const timings = sampleTimings(sample);
    this.stats.add(sample, timings);
    this.failures.add(Number(sample.status === 'failed'));
    if (sample.status !== 'completed') return;
    this.addWork(sample);
    if (sample.disturbed) return;
    const { ttft, tpot, itl, latency } = this.timings;
    const chunkMs = sample.chunk_ms;
    ttft.add(timings.ttftMs);
    tpot.add(timings.tpotMs);
    latency.add(timings.latencyMs);
    for (let at = 1; at < chunkMs.length; at++) itl.add((chunkMs[at] ?? 0) - (chunkMs[at - 1] ?? 0));
    if (chunkMs.length > 1) this.samplesWithGaps++;
  }

  level(): Level {
    const figures = this.stats.figures(this.measured);
    const known = new Map<boolean, Map<FigureKey, Estimate>>();
    const estimates = (steady: boolean): Map<FigureKey, Estimate> => {
      const each = known.get(steady) ?? this.estimates(figures, steady);
      known.set(steady, each);
      return each;
    };
    return { load: this.load, stages: [...this.spans.keys()], figures, estimates };
  }

  private estimates(figures: Figures, steady: boolean): Map<FigureKey, Estimate> {
    const { throughput, duration_s } = figures;
    const { issued, completed, failed } = figures.samples;
    const turns = this.servedCells > 0 ? (CELLS * completed) / this.servedCells : Number.POSITIVE_INFINITY;
    // The first samples meet an empty server, and the last ones drain it.
    const ramp =
      steady && this.load.mode === 'concurrency' ? Math.min(MAX_RAMP_SHARE, this.load.concurrency / issued) : 0;
    const rate = (value: number | null, amounts: Float64Array): Estimate =>
      rateEstimate(value, amounts, duration_s, { samples: completed, turns, ramps: [ramp / 2, ramp / 2] });
    const estimates = new Map<FigureKey, Estimate>([
      ['samples_per_s', rate(throughput.samples_per_s, this.done)],
      ['output_tokens_per_s', rate(throughput.output_tokens_per_s, this.outputTokens)],
      ['inputs_per_s', rate(throughput.inputs_per_s ?? null, this.inputs)],
      ['input_tokens_per_s', rate(throughput.input_tokens_per_s ?? null, this.inputTokens)],
      ['goodput_per_s', rate(throughput.goodput_per_s, this.good)],
    ]);
    for (const [timing, { values }] of Object.entries(this.timings) as [Timing, TimeSeries][]) {
      const distribution = figures[`${timing}_ms`];
      const samples = timing === 'itl' ? this.samplesWithGaps : distribution.count;
      const each = timingEstimates(
        distribution,
        values,
        { samples, turns, ramps: [ramp, 0] },
        isSelfLimiting(this.load),
      );
      for (const statistic of STATISTICS) estimates.set(`${timing}_ms.${statistic}`, each[statistic]);
    }
    const errorRate = issued === 0 ? null : failed / issued;
    estimates.set(
      'error_rate',
      shareEstimate(errorRate, this.failures.values, { samples: issued, turns, ramps: [0, 0] }),
    );
    return estimates;
  }

  /** A sample's work is spread over the time when it was served. Counted at its end, a batch would look like a burst. */
  private addWork({ issued_ms, ended_ms, chunk_ms, input_count, input_tokens, output_tokens }: SampleRecord): void {
    const from = this.cellAt(chunk_ms.length > 1 ? (chunk_ms[0] ?? issued_ms) : issued_ms);
    const to = this.cellAt(ended_ms ?? issued_ms);
    // The goodput over one second is the number of good samples.
    const good = (this.stats.slo?.goodput(1000) ?? 0) - this.goodSoFar;
    this.goodSoFar += good;
    this.servedCells += to - from;
    for (let cell = Math.floor(from); cell <= to; cell++) {
      const part = to > from ? (Math.min(to, cell + 1) - Math.max(from, cell)) / (to - from) : 1;
      this.done[cell] = (this.done[cell] ?? 0) + part;
      this.inputTokens[cell] = (this.inputTokens[cell] ?? 0) + part * (input_tokens ?? 0);
      this.outputTokens[cell] = (this.outputTokens[cell] ?? 0) + part * (output_tokens ?? 0);
      this.inputs[cell] = (this.inputs[cell] ?? 0) + part * (input_count ?? 0);
      this.good[cell] = (this.good[cell] ?? 0) + part * good;
    }
  }

  /** Pauses and the time between stages take no room. */
  private cellAt(atMs: number): number {
    const passedMs = this.timeline.measuredWithin(this.stretches, { fromMs: Number.NEGATIVE_INFINITY, toMs: atMs });
    return Math.min(CELLS - 1e-9, (CELLS * passedMs) / this.measured.durationMs || 0);
  }
}
