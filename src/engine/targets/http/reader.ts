import type { Reply } from '../../protocol/attempt.js';
import { InFlightMap } from '../../util/in-flight-map.js';
import type { ReplyMemory } from '../reply-memory.js';
import { ConnectionPool } from './connection-pool.js';
import type { Descriptors } from './descriptors.js';
import { Exchange, type OnReply } from './exchange.js';
import type { ApiRoute } from './route.js';
import { SocketPoller } from './timestamps/socket-poller.js';

/** Sends requests and reads their replies on the thread that it runs on. */
export class LocalReader {
  readonly exchanges = new InFlightMap<Exchange>();
  private readonly poller = SocketPoller.open();
  private readonly connections: ConnectionPool;

  constructor(
    descriptors: Descriptors,
    private readonly memory: ReplyMemory,
    onShortage: () => void,
  ) {
    this.connections = new ConnectionPool(descriptors, this.poller, onShortage);
  }

  /** Calls `done` exactly once, and never before this method returns. */
  send(sample: number, route: ApiRoute, json: string, done: OnReply): void {
    const exchange = new Exchange(this.connections, this.memory, route, json, (reply, resentLate) => {
      this.exchanges.delete(sample);
      if (this.poller) this.poller.endedReplies.add(() => done(reply, resentLate));
      else done(reply, resentLate);
    });
    this.exchanges.set(sample, exchange);
    exchange.start();
  }

  abort(sample: number): void {
    this.exchanges.get(sample)?.abort();
  }

  chunks(sample: number): number | undefined {
    return this.exchanges.get(sample)?.chunks;
  }

  dropIdle(): void {
    this.connections.dropIdle();
  }

  async close(): Promise<void> {
    for (const exchange of this.exchanges.values()) exchange.abort();
    this.connections.close();
    this.poller?.close();
  }
}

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

export type SampleReply = [sample: number, reply: Reply, resentLate: boolean];

export type ReaderEvent =
  | { type: 'ready' }
  | { type: 'ended'; replies: SampleReply[] }
  /** `chunks` holds pairs of a sample and its chunk count. `lateMs` is how late this tick's timer fired. */
  | { type: 'tick'; chunks: Float64Array; lateMs: number }
  | { type: 'out-of-descriptors' };
