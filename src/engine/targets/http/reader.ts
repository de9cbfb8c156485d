import type { ReplyMemory } from '../reply-memory.js';
import { Connections } from './connections.js';
import type { Descriptors } from './descriptors.js';
import { type Done, Exchange } from './exchange.js';
import type { ApiRoute } from './route.js';

/** Sends requests and reads their replies, on some thread. */
export interface Reader {
  /** Calls `done` exactly once, and never before it returns. */
  send(sample: number, route: ApiRoute, json: string, done: Done): void;
  abort(sample: number): void;
  /** The text chunks so far, or `undefined` for a sample that is not here. */
  chunks(sample: number): number | undefined;
  /** Closes the idle connections, whose descriptors another thread needs. */
  dropIdle(): void;
  close(): Promise<void>;
}

/** Does so on the thread that it is made on. */
export class LocalReader implements Reader {
  readonly exchanges = new Map<number, Exchange>();
  private readonly connections: Connections;

  constructor(
    descriptors: Descriptors,
    private readonly memory: ReplyMemory,
    short: () => void,
  ) {
    this.connections = new Connections(descriptors, short);
  }

  send(sample: number, route: ApiRoute, json: string, done: Done): void {
    const exchange = new Exchange(this.connections, this.memory, route, json, (reply, resentLate) => {
      this.exchanges.delete(sample);
      done(reply, resentLate);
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
  }
}
