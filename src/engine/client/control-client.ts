import { connect, type Socket } from 'node:net';
import type { Control, Response } from '../protocol/control.js';
import type { Query } from '../protocol/inspect.js';
import { onLines } from '../util/json-lines.js';

type Question = { ask: 'snapshot' } | { ask: 'inspect'; query: Query } | { ask: 'control'; control: Control };

/** A connection to an engine's control socket. */
export class ControlClient {
  private readonly socket: Socket;
  private readonly waiting = new Map<number, (response: Response | null) => void>();
  private nextId = 0;

  constructor(path: string) {
    this.socket = connect(path);
    this.socket.on('error', () => undefined);
    this.socket.on('close', () => {
      for (const answer of this.waiting.values()) answer(null);
      this.waiting.clear();
    });
    onLines(this.socket, 64 * 1024 * 1024, (line) => {
      const response: Response = JSON.parse(line);
      this.waiting.get(response.id)?.(response);
      this.waiting.delete(response.id);
    });
  }

  get closed(): boolean {
    return this.socket.destroyed;
  }

  /** `null` if the engine is not there, or goes before it answers. */
  ask(question: Question): Promise<Response | null> {
    if (this.closed) return Promise.resolve(null);
    const id = this.nextId++;
    this.socket.write(`${JSON.stringify({ id, ...question })}\n`);
    return new Promise((resolve) => this.waiting.set(id, resolve));
  }

  close(): void {
    this.socket.destroy();
  }
}
