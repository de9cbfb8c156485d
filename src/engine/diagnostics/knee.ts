import { levelOf } from '../protocol/load.js';
import type { StageFigures } from '../protocol/report.js';
import { roundToDigits } from '../util/format.js';
import type { Evidence } from './evidence.js';
import { lateShare } from './load-warnings.js';
import { peakRunning } from './queue-limit.js';
import { STEADY_GROWTH } from './stage-evidence.js';

const MIN_SAMPLES = 5;
/** A gain below `least` is always noise, and one above `most` is always growth. */
const GAIN = { least: 1.03, most: 1.25 };
const LATENCY_RISE = 1.3;
const SLOTS_FILLED = 0.7;
const KEPT_SHARE = 0.95;
/** Latency that grows by its own mean over this many samples shows a queue without a lighter load to compare. */
const STEEP = { growth: 1, samples: 30 };
const REFUSALS = ['http_429', 'http_503'];

export interface CurvePoint {
  stage: StageFigures;
  level: number;
  throughput: number;
  metric: 'output_tokens_per_s' | 'samples_per_s';
  unit: string;
  latencyMs: number;
}

/** Orders the stages by load, keeping the largest at each. Rates mixed with concurrencies give no curve. */
export function curveOf(stages: StageFigures[], noun: string): CurvePoint[] {
  if (new Set(stages.map(({ load }) => levelOf(load)?.knob)).size > 1) return [];
  // A stage that was cut off in its first round shows only its fastest samples.
  const usable = stages.filter(
    ({ samples, load }) =>
      samples.completed >=
      Math.max(MIN_SAMPLES, load.mode === 'concurrency' ? Math.min(load.concurrency, samples.issued) : 0),
  );
  const inTokens = usable.every(({ throughput }) => throughput.output_tokens_per_s);
  const metric = inTokens ? 'output_tokens_per_s' : 'samples_per_s';
  const unit = inTokens ? 'tokens/s' : `${noun}s/s`;
  const points = new Map<number, CurvePoint>();
  for (const stage of usable.sort((a, b) => a.samples.completed - b.samples.completed)) {
    const level = levelOf(stage.load)?.value;
    const throughput = stage.throughput[metric];
    const { p50 } = stage.latency_ms;
    const waitMs = stage.load.mode === 'rate' ? (stage.schedule_lag_ms.p50 ?? 0) : 0;
    if (level === undefined || !throughput || !p50) continue;
    points.set(level, { stage, level, throughput, metric, unit, latencyMs: p50 + waitMs });
  }
  return [...points.values()].sort((a, b) => a.level - b.level);
}

/**
 * Finds the lowest load beyond which throughput stops growing while latency rises. There is no knee if another stage
 * gave clearly more, even one with failures.
 */
export function kneeOf(curve: CurvePoint[], stages: StageFigures[]): CurvePoint | undefined {
  const top = curve.at(-1);
  const knee = curve.find(
    (point, index) =>
      top !== undefined &&
      top.latencyMs >= LATENCY_RISE * point.latencyMs &&
      curve.slice(index + 1).every((higher) => addsNothing(point, higher)),
  );
  if (knee === undefined) return undefined;
  const others = stages.filter((stage) => !curve.some((point) => point.stage === stage && point.level > knee.level));
  return betterThan(knee, others) ? undefined : knee;
}

export function betterThan(
  point: CurvePoint,
  stages: StageFigures[],
): Pick<CurvePoint, 'stage' | 'throughput' | 'unit'> | undefined {
  return stages
    .map((stage) => ({ stage, throughput: stage.throughput[point.metric] ?? 0, unit: point.unit }))
    .sort((a, b) => b.throughput - a.throughput)
    .find(({ throughput }) => throughput > GAIN.most * point.throughput);
}

/** Throughput grows if it rises by a quarter and by the square root of the rise in load (41% for a doubling). */
export function grows(lower: CurvePoint, higher: CurvePoint): boolean {
  return higher.throughput / lower.throughput >= Math.max(GAIN.most, Math.sqrt(higher.level / lower.level));
}

export function addsNothing(lower: CurvePoint, higher: CurvePoint): boolean {
  const allowed = Math.min(GAIN.most, Math.max(GAIN.least, (higher.level / lower.level) ** 0.25));
  if (higher.throughput <= allowed * lower.throughput) return true;
  // If the lower load already filled the servers' slots and the higher one only queued, a gain is the machine's noise.
  const { load, servers } = higher.stage;
  const slots = load.mode === 'concurrency' ? peakRunning(servers) : null;
  if (slots === null || slots > lower.level || servers.some(({ mean_waiting }) => (mean_waiting ?? 0) < 1))
    return false;
  return lower.stage.servers.reduce((sum, { mean_running }) => sum + (mean_running ?? 0), 0) >= SLOTS_FILLED * slots;
}

export interface Saturation {
  /** The rate is rounded for reading, but never to below what a stage delivered. */
  perS: number;
  /** The highest `samples_per_s` of any stage. */
  deliveredPerS: number;
  below: CurvePoint | undefined;
  beyond: [CurvePoint, ...CurvePoint[]];
}

/**
 * Finds where throughput stops keeping up with the rate, from what the stages completed. `stages` includes those that
 * are not on the curve, because the user sees their throughput too.
 */
export function saturationOf(curve: CurvePoint[], stages: StageFigures[], evidence: Evidence): Saturation | undefined {
  const growthOf = ({ stage }: CurvePoint): number => evidence.stage(stage.stage)?.latency.growth ?? 0;
  const quickestMs = Math.min(...curve.map(({ latencyMs }) => latencyMs));
  const queued = (point: CurvePoint): boolean =>
    (growthOf(point) > STEADY_GROWTH && point.latencyMs >= LATENCY_RISE * quickestMs) ||
    (growthOf(point) > STEEP.growth && point.stage.samples.completed >= STEEP.samples);
  const saturated = curve.filter((point) => queued(point) || refused(point.stage) > 0);
  const behind = saturated.filter(({ stage, level }) => {
    const seen = evidence.stage(stage.stage);
    const offered = seen && lateShare(seen) === 0 ? (seen.sentPerS ?? level) : level;
    return completedPerS(stage) < KEPT_SHARE * offered;
  });
  if (behind.length === 0) return undefined;
  const deliveredPerS = Math.max(...stages.map(({ throughput }) => throughput.samples_per_s ?? 0));
  // An overloaded server may complete less than it did at a rate that it kept up with.
  const sustained = (point: CurvePoint): number =>
    behind.includes(point) ? completedPerS(point.stage) : Math.min(point.level, completedPerS(point.stage));
  const perS = Math.max(deliveredPerS, ...curve.map(sustained));
  const first = saturated.find(({ level }) => level > perS);
  // An overload that a higher rate did not show was temporary.
  if (first === undefined || saturated.at(-1) !== curve.at(-1)) return undefined;
  const at = curve.indexOf(first);
  const about = Math.max(deliveredPerS, Math.min(first.level, roundToDigits(perS, 2)));
  const below = curve.slice(0, at).findLast(({ level }) => level <= about);
  return { perS: about, deliveredPerS, below, beyond: [first, ...curve.slice(at + 1)] };
}

export function refused({ errors }: StageFigures): number {
  return errors.reduce((sum, { kind, count }) => sum + (REFUSALS.includes(kind) ? count : 0), 0);
}

/** Leaves out the time before the first sample could end. */
export function completedPerS({ samples, duration_s, latency_ms }: StageFigures): number {
  return (samples.completed - 1) / (duration_s - (latency_ms.min ?? 0) / 1000);
}
