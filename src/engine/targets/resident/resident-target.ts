import { once } from 'node:events';
import { connect, type Socket } from 'node:net';
import { emptyReply, type Reply } from '../../protocol/attempt.js';
import type { Capabilities } from '../../protocol/capabilities.js';
import type { Endpoint, Readiness } from '../../protocol/endpoint.js';
import { nowMs } from '../../util/clock.js';
import { codeOf, messageOf } from '../../util/errors.js';
import type { SampleAttempt, Target, TargetHost } from '../target.js';
import type { ResidentConnection } from './connection.js';

/** Serves samples through one lasting connection to each worker. Subclasses choose the protocol. */
export abstract class ResidentTarget implements Target {
  abstract readonly capabilities: Capabilities;
  private readonly connections = new Map<Endpoint, ResidentConnection>();

  constructor(protected readonly host: TargetHost) {}

  protected abstract connection(socket: Socket, endpoint: Endpoint): ResidentConnection;

  readonly probe = async (endpoint: Endpoint, signal: AbortSignal): Promise<Readiness> => {
    const { socket: path, port } = endpoint;
    const socket = path === null ? connect({ host: '127.0.0.1', port: port ?? 0, noDelay: true }) : connect({ path });
    try {
      await once(socket, 'connect', { signal });
    } catch (error) {
      socket.destroy();
      const address = path ?? `127.0.0.1:${port}`;
      const absent = ['ENOENT', 'ECONNREFUSED'].includes(codeOf(error) ?? '');
      return { state: 'waiting', detail: absent ? `it does not listen at ${address}` : messageOf(error) };
    }
    const connection = this.connection(socket, endpoint);
    this.connections.set(endpoint, connection);
    socket.on('close', () => this.connections.delete(endpoint));
    return connection.prepare(signal);
  };

  async issue(job: SampleAttempt): Promise<Reply> {
    const connection = this.connections.get(job.endpoint);
    return connection?.issue(job) ?? emptyReply(nowMs(), { kind: 'worker_died', message: 'its connection is closed' });
  }

  abort(sample: number): void {
    for (const connection of this.connections.values()) connection.abort(sample);
  }

  progress(sample: number): number | null {
    for (const connection of this.connections.values()) {
      const chunks = connection.progress(sample);
      if (chunks !== null) return chunks;
    }
    return null;
  }

  async close(): Promise<void> {
    for (const connection of this.connections.values()) connection.close();
  }
}
