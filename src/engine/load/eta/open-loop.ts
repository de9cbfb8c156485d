import { type DurationSummary, remainingMs } from './durations.js';
import { rangeOf } from './range.js';
import type { StepEstimate, StepState } from './step.js';
import { issuingMs, openLoopMs } from './step-time.js';
import type { FlowWindow } from './throughput-window.js';

/** Random arrivals can hide the growth of a backlog for about this long. */
const LEAST_WINDOW_MS = 1500;
/** These rises of a backlog, in standard deviations of a steady one, mean that it may grow and that it does. */
const GROWTH = { possible: 1.25, certain: 2.5 };
/** As a share of the samples that ended meanwhile, a rise is always ignored below the first, and never above the second. */
const GROWTH_SHARE = { harmless: 0.15, suspect: 0.4 };

/** An open loop on a target that queues: the rest takes longer than its arrivals if the backlog grows. */
export function estimateOpenLoop(
  { work, agesMs, flow, slots, timeoutMs }: StepState,
  durations: DurationSummary,
  arrivals: NonNullable<StepState['arrivals']>,
): StepEstimate | null {
  if (flow === null || flow.durationMs < Math.max(LEAST_WINDOW_MS, flow.firstEndMs / 2)) return null;
  const { meanMs: latencyMs } = durations;
  const gapMs = flow.durationMs / flow.ended;
  const gapKnown = flow.durationMs >= 2 * flow.firstEndMs;
  const inFlight = agesMs.length;
  if (issuingMs(work, work.samples) === 0) {
    const ownMs = remainingMs(durations, agesMs.at(-1) ?? 0, inFlight / 2);
    const stalled = flow.quietMs > 2 * Math.max(gapMs, flow.firstEndMs);
    const overrun = remainingMs(durations, agesMs[0] ?? 0) === null;
    if (!gapKnown || (overrun && stalled)) return null;
    const leftMs = rangeOf((side) => Math.max(ownMs?.[side] ?? 0, inFlight * gapMs));
    return { leftMs, latencyMs, serviceMs: latencyMs[0] > 2 * flow.firstEndMs ? gapMs : null };
  }
  const growth = growthOf(flow);
  const grows = growth === 'certain';
  if (growth === 'possible' || (grows && !gapKnown)) return null;
  const lastMs = remainingMs(durations, 0, inFlight / 2) ?? latencyMs;
  const loop = { lastDueMs: arrivals.lastDueMs, arrivalsPerMs: arrivals.perMs, inFlight, cap: slots, timeoutMs };
  const leftMs = rangeOf((side) =>
    openLoopMs(work, { ...loop, serviceMs: grows ? gapMs : 0, latencyMs: lastMs[side] }),
  );
  return { leftMs, latencyMs, serviceMs: grows ? gapMs : null };
}

function growthOf({ backlog: [before, now], ended }: FlowWindow): 'none' | 'possible' | 'certain' {
  const deviation = Math.sqrt(before + now + 2);
  if (now - before > GROWTH.certain * deviation) return 'certain';
  const noise = Math.min(GROWTH.possible * deviation, GROWTH_SHARE.suspect * ended);
  return now - before > Math.max(1, noise, GROWTH_SHARE.harmless * ended) ? 'possible' : 'none';
}
