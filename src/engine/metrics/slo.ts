import type { SampleStatus } from '../protocol/attempt.js';
import type { Load } from '../protocol/load.js';
import type { SloFigures } from '../protocol/report.js';
import type { Bound, Slo } from '../protocol/slo.js';
import { EXACT_GAPS, Series } from './series.js';
import type { Timings } from './timings.js';

/** A sample as an SLO sees it. */
export interface SloSample extends Timings {
  status: SampleStatus;
  disturbed: boolean;
  /** The wait from its planned time to its sending. It is 0 in a closed loop. */
  waitMs: number;
  chunkMs: ArrayLike<number>;
  /** Its TPOT may read too low, so it misses every bound on TPOT. */
  tokensHidden: boolean;
}

/** Under such a load a user waits from the planned time, so that is when the SLO's clock starts. */
export function plansTimes({ mode }: Load): boolean {
  return mode !== 'concurrency' && mode !== 'burst';
}

/** Judges samples against an SLO. */
export class SloStats {
  private judged = 0;
  private good = 0;
  private failed = 0;
  private withHiddenTokens = 0;
  /** Disturbed samples count here but are not judged, so goodput takes them to be like the rest. */
  private ended = 0;
  private readonly gates: Bound[];
  private readonly perSample: Bound[];
  /** How many completed samples broke each of `perSample`. */
  private readonly breaches = new Map<Bound, number>();
  private readonly series = new Map<Bound['figure'], Series>();

  constructor(
    private readonly slo: Slo,
    exactUpTo = Number.POSITIVE_INFINITY,
  ) {
    this.gates = slo.bounds.filter(({ statistic }) => statistic !== null);
    const plain = slo.bounds.filter(({ statistic }) => statistic === null);
    this.perSample = plain.length > 0 ? plain : this.gates;
    for (const { figure } of this.gates)
      this.series.set(figure, new Series(figure === 'itl' ? Math.min(EXACT_GAPS, exactUpTo) : exactUpTo));
  }

  get attainment(): number | null {
    return this.judged === 0 ? null : this.good / this.judged;
  }

  goodput(durationMs: number): number | null {
    return this.attainment === null || durationMs <= 0 ? null : (this.attainment * this.ended * 1000) / durationMs;
  }

  add(sample: SloSample): void {
    if (sample.status === 'cancelled') return;
    this.ended++;
    if (sample.disturbed && sample.status === 'completed') return;
    this.judged++;
    if (sample.status === 'failed') {
      this.failed++;
      return;
    }
    if (sample.tokensHidden) this.withHiddenTokens++;
    let within = true;
    for (const bound of this.perSample) {
      if (valuesOf(sample, bound.figure)?.every((value) => holds(bound, value))) continue;
      within = false;
      this.breaches.set(bound, (this.breaches.get(bound) ?? 0) + 1);
    }
    if (within) this.good++;
    for (const [figure, series] of this.series) for (const value of valuesOf(sample, figure) ?? []) series.add(value);
  }

  figures(): SloFigures {
    const { attainment, slo } = this;
    const gates = this.gates.map((bound) => {
      const value_ms = this.statisticOf(bound, this.failed);
      return { bound: bound.text, value_ms, met: value_ms !== null && holds(bound, value_ms) };
    });
    const required = this.gates.length < slo.bounds.length || slo.attainment_is_gate ? slo.attainment : null;
    const attained = attainment !== null && attainment >= (required ?? 0);
    return {
      bounds: slo.bounds.map(({ text }) => text),
      attainment,
      required_attainment: required,
      gates,
      met: attained && gates.every(({ met }) => met),
      missed_bounds: [
        ...new Set([...this.missedGates(gates), ...(attained ? [] : this.brokenBounds(required ?? 0))]),
      ].map(({ text }) => text),
    };
  }

  /** Leaves out a gate that falls among the failures, and that the completed samples alone would meet. */
  private missedGates(verdicts: SloFigures['gates']): Bound[] {
    if (this.judged === this.failed) return [];
    return this.gates.filter((bound, index) => {
      const { met = true, value_ms = null } = verdicts[index] ?? {};
      const ownMs = met ? null : (value_ms ?? this.statisticOf(bound, 0));
      return !met && (ownMs === null || !holds(bound, ownMs));
    });
  }

  /** Returns the most often broken first, and none if the failures alone decide. */
  private brokenBounds(required: number): Bound[] {
    const completed = this.judged - this.failed;
    if (completed / this.judged < required && this.good / completed >= required) return [];
    return [...this.breaches].sort(([, a], [, b]) => b - a).map(([bound]) => bound);
  }

  /** A failure counts as slower than any reply, and so does a TPOT that cannot be trusted. */
  private statisticOf({ figure, statistic }: Bound, failed: number): number | null {
    const series = this.series.get(figure);
    if (series === undefined || statistic === null) return null;
    const unknown = failed + (figure === 'tpot' ? this.withHiddenTokens : 0);
    if (statistic === 'mean') return unknown > 0 ? null : series.summarize().mean;
    return series.percentile(statistic, unknown);
  }
}

function holds({ limit_ms, inclusive }: Bound, valueMs: number): boolean {
  return inclusive ? valueMs <= limit_ms : valueMs < limit_ms;
}

/** Returns `null` if the sample has such a timing, but it cannot be known. */
function valuesOf(sample: SloSample, figure: Bound['figure']): number[] | null {
  const { ttftMs, tpotMs, latencyMs, waitMs, chunkMs, tokensHidden } = sample;
  if (figure === 'itl')
    return Array.from({ length: chunkMs.length - 1 }, (_, at) => (chunkMs[at + 1] ?? 0) - (chunkMs[at] ?? 0));
  if (figure === 'tpot') return tokensHidden ? null : tpotMs === null ? [] : [tpotMs];
  // A reply that came whole had its first token at its end.
  const valueMs = figure === 'ttft' ? (ttftMs ?? latencyMs) : latencyMs;
  return valueMs === null ? [] : [valueMs + waitMs];
}
