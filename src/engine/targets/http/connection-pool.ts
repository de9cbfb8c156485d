import { nowMs } from '../../util/clock.js';
import { Connection } from './connection.js';
import type { Descriptors } from './descriptors.js';
import type { Route } from './route.js';
import type { SocketPoller } from './timestamps/socket-poller.js';

/** Most servers close an idle connection after 5 s, and some hold one of their threads for it until then. */
const IDLE_MS = 3000;
const SWEEP_MS = 1000;

/** Keeps one thread's idle connections by origin, oldest first. A request never waits for a connection. */
export class ConnectionPool {
  private readonly idle = new Map<string, Connection[]>();
  private sweeper: NodeJS.Timeout | undefined;

  /** `onShortage` reports a lack of descriptors, which other threads' idle connections may be holding. */
  constructor(
    private readonly descriptors: Descriptors,
    private readonly poller: SocketPoller | null,
    private readonly onShortage: () => void,
  ) {}

  take(route: Route): Connection | null {
    const idle = this.idle.get(route.origin);
    for (let kept = idle?.pop(); kept; kept = idle?.pop()) {
      if (kept.reusable) return kept;
      this.discard(kept);
    }
    if (this.descriptors.take()) return new Connection(route, this.poller);
    const other = [...this.idle.values()].find(({ length }) => length > 0)?.pop();
    if (other) return this.renew(other, route);
    this.onShortage();
    return null;
  }

  release(connection: Connection): void {
    const idle = this.idle.get(connection.route.origin);
    if (idle) idle.push(connection);
    else this.idle.set(connection.route.origin, [connection]);
    this.sweeper ??= setInterval(() => this.dropIdle(nowMs() - IDLE_MS), SWEEP_MS).unref();
  }

  renew(connection: Connection, route: Route): Connection {
    connection.discard();
    return new Connection(route, this.poller);
  }

  discard(connection: Connection): void {
    connection.discard();
    this.descriptors.release();
  }

  dropIdle(beforeMs: number = Number.POSITIVE_INFINITY): void {
    for (const idle of this.idle.values()) {
      const fresh = idle.findIndex(({ readMs }) => readMs >= beforeMs);
      for (const connection of idle.splice(0, fresh < 0 ? idle.length : fresh)) this.discard(connection);
    }
  }

  close(): void {
    clearInterval(this.sweeper);
    this.sweeper = undefined;
    this.dropIdle();
  }
}
