import { once } from 'node:events';
import { lstat } from 'node:fs/promises';
import { createServer, type Server, type Socket } from 'node:net';
import { dirname } from 'node:path';
import type { Request, Response } from '../protocol/control.js';
import { within } from '../util/deadline.js';
import { BenchtopError, EXIT, messageOf } from '../util/errors.js';
import { onLines } from '../util/json-lines.js';
import { restoreRuntimeDir } from '../util/runtime-dir.js';
import type { Engine } from './engine.js';

/** A request to add a job holds a whole command line and environment. */
const MAX_REQUEST_LENGTH = 4 * 1024 * 1024;
const MAX_UNREAD_BYTES = 4 * 1024 * 1024;
const CLOSE_WAIT_MS = 1500;
const SOCKET_CHECK_MS = 500;

/** Serves the control socket. It only replies to requests, so a stalled client costs nothing. */
export class ControlServer {
  private server: Server | null = null;
  private readonly sockets = new Set<Socket>();
  private checker: NodeJS.Timeout | null = null;

  constructor(private readonly engine: Engine) {}

  /** Listens until `close`, and recreates the socket and its folder if a temp-file cleaner removes them. */
  async listen(path: string): Promise<void> {
    await this.bind(path);
    // A failure, such as a full disk, is retried at the next check.
    this.checker = setInterval(() => this.restore(path).catch(() => undefined), SOCKET_CHECK_MS).unref();
  }

  async close(): Promise<void> {
    clearInterval(this.checker ?? undefined);
    this.checker = null;
    this.server?.close();
    const left = [...this.sockets].map((socket) => new Promise((resolve) => socket.once('close', resolve)));
    await within(CLOSE_WAIT_MS, Promise.all(left));
    for (const socket of this.sockets) socket.destroy();
  }

  private async bind(path: string): Promise<void> {
    // Closing a server removes its path, so the old one must go first. Its connections stay open.
    this.server?.close();
    this.server = createServer((socket) => this.serve(socket)).on('error', () => undefined);
    await once(this.server.listen(path), 'listening');
  }

  private async restore(path: string): Promise<void> {
    if ((await lstat(path).catch(() => null)) !== null || this.checker === null) return;
    restoreRuntimeDir(dirname(path));
    await this.bind(path);
  }

  private serve(socket: Socket): void {
    this.sockets.add(socket);
    socket.on('close', () => this.sockets.delete(socket)).on('error', () => undefined);
    onLines(socket, MAX_REQUEST_LENGTH, (line) => {
      this.answer(line).then(
        (response) =>
          socket.writableLength > MAX_UNREAD_BYTES ? socket.destroy() : socket.write(`${JSON.stringify(response)}\n`),
        () => socket.destroy(),
      );
    });
  }

  private async answer(line: string): Promise<Response> {
    const request: Request & { id: number } = JSON.parse(line);
    const { id } = request;
    try {
      if (request.ask === 'inspect') return { id, answer: await this.engine.inspector.inspect(request.query) };
      if (request.ask === 'add') return { id, added: await this.engine.add(request.job) };
      if (request.ask !== 'snapshot') return { id, done: await this.engine.control(request.control) };
      if (request.wait_ms) await this.engine.waitForEnd(request.wait_ms);
      return { id, snapshot: this.engine.snapshot() };
    } catch (error) {
      return { id, error: messageOf(error), exit_code: error instanceof BenchtopError ? error.exitCode : EXIT.failed };
    }
  }
}
