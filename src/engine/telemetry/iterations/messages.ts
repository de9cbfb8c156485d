import type { ServerLoad } from '../../protocol/metrics.js';

export interface IterationCounts {
  written: number;
  malformed: number;
}

export interface Inlet {
  /** `null` for the socket that anyone may use. */
  sender: string | null;
  path: string;
}

export interface WriterSettings {
  file: string;
  inlets: Inlet[];
  /** A runtime folder that the process removes at its end, since its parent may be dead by then. */
  ownFolder: string | null;
}

export type WriterMessage =
  | { type: 'ready' }
  | { type: 'error'; cause: string }
  /** Sent twice a second while there is news, and at the end. */
  | { type: 'progress'; counts: IterationCounts; loads: [sender: string | null, load: ServerLoad][] };
