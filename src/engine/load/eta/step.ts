import type { DurationSummary } from './durations.js';
import type { Range } from './range.js';
import type { Work } from './step-time.js';
import type { FlowWindow } from './throughput-window.js';

export interface StepState {
  work: Work;
  /** The samples in flight, the oldest first. */
  agesMs: number[];
  durations: DurationSummary | null;
  flow: FlowWindow | null;
  /** How many samples can be in flight, or `null` if there is no limit. */
  slots: number | null;
  /** The schedule of an open loop. A burst has all its samples due at once. */
  arrivals: { lastDueMs: number; perMs: number } | null;
  /** The target takes any number of samples, and queues what it cannot serve. */
  queues: boolean;
  timeoutMs: number | null;
}

export interface StepEstimate {
  leftMs: Range;
  /** The mean time for which a sample is in flight. */
  latencyMs: Range;
  /** The time between two ends at the target's full capacity, or `null` if the load has not reached that. */
  serviceMs: number | null;
}
