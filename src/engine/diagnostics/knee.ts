import { levelOf } from '../protocol/load.js';
import type { StageFigures } from '../protocol/report.js';
import { peakRunning } from './limits.js';

const LEAST_SAMPLES = 5;
/** A gain within this is noise, and one beyond the other is growth, whatever load it took. */
const GAIN = { least: 1.03, most: 1.25 };
export const LATENCY_RISE = 1.3;
const SLOTS_FILLED = 0.7;
const THROUGHPUTS = { 'tokens/s': 'output_tokens_per_s', 'samples/s': 'samples_per_s' } as const;

/** A point on the curve of throughput against load. */
export interface Point {
  stage: StageFigures;
  level: number;
  throughput: number;
  unit: keyof typeof THROUGHPUTS;
  latencyMs: number;
}

/** By rising load, with the stage that completed most at each. Empty unless all turn the same knob. */
export function curveOf(stages: StageFigures[]): Point[] {
  if (new Set(stages.map(({ load }) => levelOf(load)?.knob)).size > 1) return [];
  // Of a stage that was cut off in its first round, only the quickest samples are known.
  const usable = stages.filter(
    ({ samples, load }) =>
      samples.completed >=
      Math.max(LEAST_SAMPLES, load.mode === 'concurrency' ? Math.min(load.concurrency, samples.issued) : 0),
  );
  const unit = usable.every(({ throughput }) => throughput.output_tokens_per_s) ? 'tokens/s' : 'samples/s';
  const points = new Map<number, Point>();
  for (const stage of usable.sort((a, b) => a.samples.completed - b.samples.completed)) {
    const level = levelOf(stage.load)?.value;
    const throughput = stage.throughput[THROUGHPUTS[unit]];
    const { p50 } = stage.latency_ms;
    const waitMs = stage.load.mode === 'rate' ? (stage.schedule_lag_ms.p50 ?? 0) : 0;
    if (level === undefined || !throughput || !p50) continue;
    points.set(level, { stage, level, throughput, unit, latencyMs: p50 + waitMs });
  }
  return [...points.values()].sort((a, b) => a.level - b.level);
}

/**
 * The lowest load beyond which throughput stops growing while latency rises. There is none if one of the other `stages`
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

/** The stage with the highest throughput, on the curve or not, if that is clearly above the point's. */
export function betterThan(
  point: Point,
  stages: StageFigures[],
): Pick<Point, 'stage' | 'throughput' | 'unit'> | undefined {
  return stages
    .map((stage) => ({ stage, throughput: stage.throughput[THROUGHPUTS[point.unit]] ?? 0, unit: point.unit }))
    .sort((a, b) => b.throughput - a.throughput)
    .find(({ throughput }) => throughput > GAIN.most * point.throughput);
}

/** Whether throughput rose by a quarter, and by the root of the rise in load: 41% for a doubling. */
export function grows(lower: Point, higher: Point): boolean {
  return higher.throughput / lower.throughput >= Math.max(GAIN.most, Math.sqrt(higher.level / lower.level));
}

/** Whether the higher load's gain in throughput is too small to count. */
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
