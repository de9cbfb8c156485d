import { CAPABILITIES } from '../../engine/protocol/capabilities.js';
import { TIMING_NAMES } from '../../engine/protocol/figure-keys.js';
import type { Bound } from '../../engine/protocol/slo.js';
import type { Snapshot } from '../../engine/protocol/snapshot.js';
import { columnOfBound } from '../../engine/wording/slo.js';

export const TIMINGS = ['ttft_ms', 'tpot_ms', 'itl_ms', 'latency_ms'] as const;
export type Timing = (typeof TIMINGS)[number];

/** Returns the timings that the SLO bounds, in the order of its bounds. */
export function sloTimings({ slo }: Snapshot): Timing[] {
  return [...new Set(slo?.map((bound): Timing => `${columnOfBound(bound).figure}_ms`))];
}

export function timingName({ target }: Snapshot, timing: Timing): string {
  if (timing === 'latency_ms' && CAPABILITIES[target].processPerSample) return 'duration';
  return TIMING_NAMES[timing.replace('_ms', '') as Bound['figure']];
}
