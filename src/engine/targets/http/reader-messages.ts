import type { Reply } from '../../protocol/attempt.js';
import type { ApiRoute } from './route.js';

export interface ThreadStart {
  clockOffsetMs: number;
  cells: Int32Array;
  memorySteps: Int32Array;
  number: number;
}

export type ReaderRequest =
  | { type: 'send'; sample: number; route: ApiRoute; json: string }
  | { type: 'abort'; sample: number }
  | { type: 'drop-idle' }
  | { type: 'close' };

export type EndedExchange = [sample: number, reply: Reply, resentLate: boolean];

export type ReaderEvent =
  | { type: 'ready' }
  | { type: 'ended'; endings: EndedExchange[] }
  /** `chunks` holds each sample in flight and then its count. `lateMs` is how late this tick's timer rang. */
  | { type: 'tick'; chunks: Float64Array; lateMs: number }
  | { type: 'short' };
