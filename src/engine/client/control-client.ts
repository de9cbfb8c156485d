import { connect } from 'node:net';
import type { Duplex } from 'node:stream';
import type { Request, Response } from '../protocol/control.js';
import { onLines } from '../util/json-lines.js';
import { RequestChannel } from '../util/request-channel.js';

/** Sends requests to an engine's control socket, and matches the replies to them. */
export class ControlClient {
  private readonly socket: Duplex;
  private readonly requests = new RequestChannel<Response>();

  /** It takes the path of the engine's socket, or a stream that leads to it. */
  constructor(to: string | Duplex) {
    this.socket = typeof to === 'string' ? connect(to) : to;
    this.socket.on('error', () => undefined).on('close', () => this.requests.replyToAll(null));
    onLines(this.socket, 64 * 1024 * 1024, (line) => {
      // A Slurm prolog may print to the stream too.
      if (!line.startsWith('{"id":')) return;
      const response: Response = JSON.parse(line);
      this.requests.reply(response.id, response);
    });
  }

  get closed(): boolean {
    return this.socket.destroyed;
  }

  /** Resolves with `null` if the engine is absent, or exits before it replies. */
  ask(request: Request): Promise<Response | null> {
    if (this.closed) return Promise.resolve(null);
    return this.requests.request((id) => this.socket.write(`${JSON.stringify({ id, ...request })}\n`));
  }

  close(): void {
    this.socket.destroy();
  }
}
