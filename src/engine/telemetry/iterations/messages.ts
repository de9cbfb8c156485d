import type { ServerLoad } from '../../protocol/metrics.js';

export interface IterationCounts {
  written: number;
  malformed: number;
}

export interface SocketSpec {
  /** The sender is `null` for the shared socket. */
  sender: string | null;
  path: string;
}

export interface WriterSettings {
  file: string;
  sockets: SocketSpec[];
  /** The writer removes this runtime folder at exit if its parent has died. */
  ownFolder: string | null;
}

export type WriterMessage =
  | { type: 'ready' }
  | { type: 'error'; cause: string }
  | { type: 'progress'; counts: IterationCounts; loads: [sender: string | null, load: ServerLoad][] };
