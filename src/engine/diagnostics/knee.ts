import { levelOf } from '../protocol/load.js';
import type { StageFigures } from '../protocol/report.js';
import { peakRunning } from './limits.js';

const MIN_SAMPLES = 5;
/** A gain below `least` is always noise, and one above `most` is always growth. */
const GAIN = { least: 1.03, most: 1.25 };
export const LATENCY_RISE = 1.3;
const SLOTS_FILLED = 0.7;

/** A point on the curve of throughput against load. */
export interface Point {
  stage: StageFigures;
  level: number;
  throughput: number;
  metric: 'output_tokens_per_s' | 'samples_per_s';
  unit: string;
  latencyMs: number;
}

/** Orders the stages by load, keeping the largest at each. Rates mixed with concurrencies give no curve. */
export function curveOf(stages: StageFigures[], noun: string): Point[] {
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
  const points = new Map<number, Point>();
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
export function kneeOf(curve: Point[], stages: StageFigures[]): Point | undefined {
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

/** Returns the stage with the highest throughput, if that is clearly above the point's. */
export function betterThan(
  point: Point,
  stages: StageFigures[],
): Pick<Point, 'stage' | 'throughput' | 'unit'> | undefined {
  return stages
    .map((stage) => ({ stage, throughput: stage.throughput[point.metric] ?? 0, unit: point.unit }))
    .sort((a, b) => b.throughput - a.throughput)
    .find(({ throughput }) => throughput > GAIN.most * point.throughput);
}

/** Throughput grows if it rises by a quarter and by the square root of the rise in load (41% for a doubling). */
export function grows(lower: Point, higher: Point): boolean {
  return higher.throughput / lower.throughput >= Math.max(GAIN.most, Math.sqrt(higher.level / lower.level));
}

export function addsNothing(lower: Point, higher: Point): boolean {
  const allowed = Math.min(GAIN.most, Math.max(GAIN.least, (higher.level / lower.level) ** 0.25));
  if (higher.throughput <= allowed * lower.throughput) return true;
  // If the lower load already filled the servers' slots and the higher one only queued, a gain is the machine's noise.
  const { load, servers } = higher.stage;
  const slots = load.mode === 'concurrency' ? peakRunning(servers) : null;
  if (slots === null || slots > lower.level || servers.some(({ mean_waiting }) => (mean_waiting ?? 0) < 1))
    return false;
  return lower.stage.servers.reduce((sum, { mean_running }) => sum + (mean_running ?? 0), 0) >= SLOTS_FILLED * slots;
}
