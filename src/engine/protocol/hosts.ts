import type { HostUse } from './gpus.js';

/** A node of a session. Its use is `null` while there is no fresh reading. */
export interface HostStatus extends HostUse {
  host: string;
  /** A node is `silent` once it has missed a few heartbeats, and may still come back. */
  state: 'up' | 'silent' | 'lost';
  /** How far the node's time of day is ahead of the engine's. */
  clock_offset_ms: number;
  /** The quickest recent round trip of its channel. The node's times are placed on the timeline to within half of it. */
  round_trip_ms: number;
}

/** The kind of error of an attempt whose node was lost. It is cancelled and runs again, at the cost of no retry. */
export const HOST_LOST = 'host_lost';
