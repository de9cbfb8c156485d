import type { Socket } from 'node:net';
import { nowMs } from '../../util/clock.js';
import { openSocket } from './open-socket.js';
import { httpError } from './response-head.js';
import { type ResponseListener, ResponseParser } from './response-parser.js';
import type { Route } from './route.js';
import type { SocketPoller } from './timestamps/socket-poller.js';
import type { StampedSocket } from './timestamps/stamped-socket.js';

export interface RequestListener extends ResponseListener {
  sending(atMs: number): void;
  /** A whole read has been delivered, and the response continues. */
  waiting(): void;
  /** This is the last call. `error` is set if the response was cut short. */
  ended(error: Error | null): void;
}

/** One socket to a server. It carries one request at a time, and connects when the first is sent. */
export class Connection {
  /** When the bytes of the last read arrived. */
  readMs = 0;
  /** Every read of this response had a stamp from the kernel. The others have the time of the read itself. */
  hasKernelTimes = false;
  reusable = false;
  /** This is `null` while Node reads the socket. */
  stampedSocket: StampedSocket | null = null;
  private socket: Socket | null = null;
  private listener: RequestListener | null = null;
  private parser: ResponseParser | null = null;
  /** The request is on a kept-alive socket, and no byte has come back yet. */
  mayBeStale = false;

  /** Without a poller, and with TLS, Node reads the socket. */
  constructor(
    readonly route: Route,
    private readonly poller: SocketPoller | null = null,
  ) {}

  send(request: Buffer, listener: RequestListener): void {
    this.listener = listener;
    this.parser = new ResponseParser(listener);
    this.reusable = false;
    this.mayBeStale = this.socket !== null;
    if (this.socket === null) this.connect(request);
    else this.write(request);
  }

  discard(): void {
    this.listener = null;
    this.parser = null;
    this.reusable = false;
    this.closeSocket();
  }

  private connect(request: Buffer): void {
    // The socket's listeners live as long as it does, and must not keep a big request alive.
    const unsent = [request];
    try {
      this.socket = openSocket(
        this.route,
        () => this.connected(unsent.pop() as Buffer),
        (bytes, length) => this.read(bytes, length, nowMs(), false),
      );
      this.socket.on('error', this.end).on('end', this.closed);
    } catch (error) {
      process.nextTick(this.end, error);
    }
  }

  private connected(request: Buffer): void {
    const { socket, poller, read, closed } = this;
    if (socket && poller && this.route.servername === null)
      this.stampedSocket = poller.add(socket, { read, closed, failed: this.end });
    this.write(request);
  }

  private write(request: Buffer): void {
    this.hasKernelTimes = this.stampedSocket !== null;
    this.listener?.sending(this.stampedSocket?.beginRequest() ?? nowMs());
    this.socket?.write(request);
  }

  private closeSocket(): void {
    if (this.stampedSocket) this.poller?.remove(this.stampedSocket);
    this.stampedSocket = null;
    this.socket?.destroy();
  }

  private readonly read = (bytes: Buffer, length: number, atMs: number, isKernelTime: boolean): void => {
    this.readMs = atMs;
    this.hasKernelTimes &&= isKernelTime;
    this.mayBeStale = false;
    const { parser } = this;
    try {
      if (parser === null) this.discard();
      else if (!parser.feed(bytes, length)) this.listener?.waiting();
      // The unsent rest of a request that was answered early would corrupt the next one.
      else this.end(null, parser.reusable && this.socket?.writableLength === 0);
    } catch (error) {
      this.end(error as Error);
    }
  };

  private readonly closed = (): void => this.end(this.parser?.endsWithClose ? null : httpError('HTTP_CUT'));

  private readonly end = (error: Error | null, reusable = false): void => {
    const { listener } = this;
    this.listener = null;
    this.parser = null;
    const isKept = reusable && listener !== null;
    this.reusable = isKept;
    if (listener) this.stampedSocket?.endRequest();
    listener?.ended(error);
    if (!isKept) this.closeSocket();
  };
}
