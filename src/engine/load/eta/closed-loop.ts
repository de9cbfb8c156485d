import { type DurationSummary, longestMs, remainingMs } from './durations.js';
import { exact, type Range, rangeOf } from './range.js';
import type { StepEstimate, StepState } from './step.js';
import { issuingMs } from './step-time.js';

/** A throughput needs this many ended samples, and if they end in waves, this many waves. */
const LEAST = { ended: 20, waves: 10 };
/** Samples that have run longer than all others are ignored while they are below this share of those that completed. */
const HARMLESS_OVERRUNS = 0.1;
/** Within this many samples' time of the end of issuing, it matters when each slot becomes free. */
const FEW_ROUNDS = 3;

/** A closed loop, or jobs under any load: a sample starts when a slot is free. */
export function estimateClosedLoop(state: StepState, durations: DurationSummary, slots: number): StepEstimate | null {
  const { work, agesMs, flow, arrivals, queues } = state;
  // The first samples to end are the short ones, so the throughput is the better guide once there is one.
  const measured = flow !== null && flow.ended >= Math.max(LEAST.ended, durations.even ? LEAST.waves * slots : 0);
  // Until then, durations that differ may be those of a server's queue that is still filling.
  const filling = queues && !durations.even;
  if (!measured && durations.completed < (filling ? 2 : 1) * Math.min(slots, agesMs.length)) return null;
  const highMs = filling ? longestMs(durations) : durations.meanMs[1];
  const latencyMs: Range =
    measured && !arrivals ? exact((slots * flow.durationMs) / flow.ended) : [durations.meanMs[0], highMs];
  /** The time until a slot is free. Those that are free now come first, and then those of the oldest samples. */
  const freeMs = (slot: number, side: 0 | 1): number => {
    const ageMs = agesMs[slot + agesMs.length - slots];
    return ageMs === undefined ? 0 : (remainingMs(durations, ageMs)?.[side] ?? latencyMs[side]);
  };
  const youngestMs = agesMs.at(-1);
  const inFlightMs = youngestMs === undefined ? exact(0) : remainingMs(durations, youngestMs, agesMs.length / 2);
  const lastWaveMs = remainingMs(durations, 0, slots / 2) ?? latencyMs;
  const leftMs = rangeOf((side) => {
    const [meanMs, last] = [latencyMs[side], work.samples - 1];
    const lastStartMs = last < 0 ? 0 : freeMs(last % slots, side) + Math.floor(last / slots) * meanMs;
    const samplesMs = Math.max(lastStartMs, arrivals?.lastDueMs ?? 0);
    const issueMs = issuingMs(work, samplesMs);
    const byCount = issueMs === samplesMs;
    if (byCount && last < 0) return inFlightMs?.[side] ?? 0;
    if (byCount || issueMs > FEW_ROUNDS * meanMs) return Math.max(issueMs + lastWaveMs[side], inFlightMs?.[side] ?? 0);
    const endMs = (fromMs: number): number => fromMs + Math.max(0, Math.ceil((issueMs - fromMs) / meanMs)) * meanMs;
    return Math.max(endMs(freeMs(0, side)), endMs(freeMs(slots - 1, side)));
  });
  if (overrunsMatter(agesMs, durations, leftMs[0])) return null;
  return { leftMs, latencyMs, serviceMs: (latencyMs[0] + latencyMs[1]) / 2 / slots };
}

/** The end of a sample cannot be predicted once it has run longer than every completed one. */
function overrunsMatter(agesMs: number[], durations: DurationSummary, leftMs: number): boolean {
  const [oldestMs = 0] = agesMs;
  const overruns = agesMs.filter((ageMs) => ageMs > longestMs(durations)).length;
  if (overruns >= durations.completed) return true;
  if (remainingMs(durations, oldestMs) !== null) return false;
  return overruns > HARMLESS_OVERRUNS * durations.completed || leftMs < oldestMs;
}
