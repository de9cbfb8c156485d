import type { Load } from '../../protocol/load.js';
import type { StagePoint } from '../../protocol/snapshot.js';
import { type Range, rangeOf } from './range.js';
import type { StepEstimate } from './step.js';
import { closedLoopMs, openLoopMs, type Work } from './step-time.js';

export interface LaterSteps {
  /** The load of the step under way, and the levels that follow it. */
  load: Load;
  levels: number[];
  /** What each step has to do. */
  work: Work;
  /** The stages before the one under way. */
  past: Pick<StagePoint, 'load' | 'samples_per_s'>[];
  timeoutMs: number | null;
}

/** Bounds the time of a step that has not begun. Its low end is a target that scales, and its high end one that does not. */
export function laterStepMs(level: number, later: LaterSteps, now: StepEstimate): Range {
  const { load, work, past, timeoutMs } = later;
  if (load.mode === 'concurrency')
    return rangeOf((side) => closedLoopMs(work, level, latencyAt(level, load.concurrency, later, now, side)));
  const rates = [load.mode === 'rate' ? load.rate : 0, ...past.map(({ samples_per_s }) => samples_per_s ?? 0)];
  const slowestMs = now.serviceMs ?? 1000 / Math.max(...rates);
  return rangeOf((side) =>
    openLoopMs(work, {
      lastDueMs: (1000 * work.samples) / level,
      arrivalsPerMs: level / 1000,
      serviceMs: side === 0 ? (now.serviceMs ?? 0) : slowestMs,
      // The latency under a backlog says nothing about a step without one.
      latencyMs: side === 0 && now.serviceMs !== null ? 0 : now.latencyMs[side],
      inFlight: 0,
      cap: load.concurrency,
      timeoutMs,
    }),
  );
}

/** More concurrency lowers neither the throughput nor the latency, and each further slot gains less than the last. */
function latencyAt(level: number, current: number, { past }: LaterSteps, now: StepEstimate, side: 0 | 1): number {
  const latencyMs = now.latencyMs[side];
  const saturatedMs = (latencyMs * level) / current;
  if (side === 1) return Math.max(latencyMs, saturatedMs);
  if (level <= current) return saturatedMs;
  const perMs = current / latencyMs;
  const gains = past.flatMap(({ load, samples_per_s }) =>
    load.mode === 'concurrency' && load.concurrency < current && samples_per_s !== null
      ? Math.max(0, (perMs - samples_per_s / 1000) / (current - load.concurrency))
      : [],
  );
  return level / (perMs + Math.min(perMs / current, ...gains) * (level - current));
}
