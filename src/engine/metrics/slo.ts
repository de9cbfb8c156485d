import type { SampleStatus } from '../protocol/attempt.js';
import type { Load } from '../protocol/load.js';
import type { SloFigures } from '../protocol/report.js';
import type { Bound, Slo } from '../protocol/slo.js';
import { EXACT_GAPS, Series } from './series.js';
import type { Timings } from './timings.js';

/** A sample as an SLO sees it. */
interface SloSample extends Timings {
  status: SampleStatus;
  group?: string | null;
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

/** Judges samples against an SLO. Each group that a bound names must also meet its own bounds by itself. */
export class SloStats {
  private judged = 0;
  private good = 0;
  /** These samples are within this instance's own bounds, though perhaps not within their group's. */
  private withinOwn = 0;
  private failed = 0;
  private withHiddenTokens = 0;
  /** Disturbed samples count here but are not judged, so goodput takes them to be like the rest. */
  private ended = 0;
  private readonly groups = new Map<string, SloStats>();
  /** The share of samples that must be within this instance's own bounds, unless only gates decide. */
  private readonly required: number | null;
  private readonly gates: Bound[];
  private readonly perSample: Bound[];
  /** How many completed samples broke each of `perSample`. */
  private readonly breaches = new Map<Bound, number>();
  private readonly series = new Map<Bound['figure'], Series>();

  /** With `scope`, it judges only the bounds of that group. */
  constructor(
    private readonly slo: Slo,
    exactUpTo = Number.POSITIVE_INFINITY,
    scope?: string,
  ) {
    const own = slo.bounds.filter(({ group }) => group === scope);
    for (const { group } of scope === undefined ? slo.bounds : [])
      if (group !== undefined) this.groups.set(group, new SloStats(slo, exactUpTo, group));
    this.gates = own.filter(({ statistic }) => statistic !== null);
    const plain = own.filter(({ statistic }) => statistic === null);
    this.required = plain.length > 0 || slo.attainment_is_gate ? slo.attainment : null;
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

  /** Returns whether the sample was judged to be within its bounds. */
  add(sample: SloSample): boolean {
    const withinGroup = this.groups.get(sample.group ?? '')?.add(sample) ?? true;
    if (sample.status === 'cancelled') return false;
    this.ended++;
    if (sample.disturbed && sample.status === 'completed') return false;
    this.judged++;
    if (sample.status === 'failed') {
      this.failed++;
      return false;
    }
    if (sample.tokensHidden) this.withHiddenTokens++;
    let within = true;
    for (const bound of this.perSample) {
      if (valuesOf(sample, bound.figure)?.every((value) => holds(bound, value))) continue;
      within = false;
      this.breaches.set(bound, (this.breaches.get(bound) ?? 0) + 1);
    }
    if (within) this.withinOwn++;
    if (within && withinGroup) this.good++;
    for (const [figure, series] of this.series) for (const value of valuesOf(sample, figure) ?? []) series.add(value);
    return within && withinGroup;
  }

  figures(): SloFigures {
    const scopes = [this, ...this.groups.values()];
    const verdicts = scopes.map((scope) => scope.verdict());
    return {
      bounds: this.slo.bounds.map(({ text }) => text),
      attainment: this.attainment,
      required_attainment: scopes.find(({ required }) => required !== null)?.required ?? null,
      gates: verdicts.flatMap(({ gates }) => gates),
      met: this.judged > 0 && verdicts.every(({ met }) => met),
      missed_bounds: [...new Set(verdicts.flatMap(({ missed }) => missed))].map(({ text }) => text),
    };
  }

  /** Judges this instance's own bounds. Without samples, only a gate is missed. */
  private verdict(): Pick<SloFigures, 'gates' | 'met'> & { missed: Bound[] } {
    const gates = this.gates.map((bound) => {
      const value_ms = this.statisticOf(bound, this.failed);
      return { bound: bound.text, value_ms, met: value_ms !== null && holds(bound, value_ms) };
    });
    const required = this.required ?? 0;
    const attained = this.judged === 0 || this.withinOwn / this.judged >= required;
    return {
      gates,
      met: attained && gates.every(({ met }) => met),
      missed: [...this.missedGates(gates), ...(attained ? [] : this.brokenBounds(required))],
    };
  }

  /** Leaves out a gate that falls among the failures, and that the completed samples alone would meet. */
  private missedGates(verdicts: SloFigures['gates']): Bound[] {
    if (this.judged === this.failed) return this.judged === 0 ? this.gates.filter(({ group }) => group) : [];
    return this.gates.filter((bound, index) => {
      const { met = true, value_ms = null } = verdicts[index] ?? {};
      const ownMs = met ? null : (value_ms ?? this.statisticOf(bound, 0));
      return !met && (ownMs === null || !holds(bound, ownMs));
    });
  }

  /** Returns the most often broken first, and none if the failures alone decide. */
  private brokenBounds(required: number): Bound[] {
    const completed = this.judged - this.failed;
    if (completed / this.judged < required && this.withinOwn / completed >= required) return [];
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
