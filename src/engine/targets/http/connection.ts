import { connect, type Socket } from 'node:net';
import type { SecureContext } from 'node:tls';
import { nowMs } from '../../util/clock.js';
import { codeOf } from '../../util/errors.js';
import { httpError } from './response-head.js';
import { type ResponseListener, ResponseParser } from './response-parser.js';
import type { Route } from './route.js';

export interface RequestListener extends ResponseListener {
  sending(): void;
  /** A whole read has been delivered, and the response continues. */
  waiting(): void;
  /** This is the last call. `error` is set if the response was cut short. */
  ended(error: Error | null): void;
}

export class Connection {
  readMs = 0;
  reusable = false;
  private socket: Socket | null = null;
  private listener: RequestListener | null = null;
  private parser: ResponseParser | null = null;
  /** The request is on a kept-alive socket, and no byte has come back yet. */
  mayBeStale = false;

  constructor(readonly route: Route) {}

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
    this.socket?.destroy();
  }

  private connect(request: Buffer): void {
    // The socket's listeners live as long as it does, and must not keep a big request alive.
    const unsent = [request];
    try {
      this.socket = openSocket(this.route, () => this.write(unsent.pop() as Buffer), this.read);
      this.socket.on('error', this.end).on('end', this.closed);
    } catch (error) {
      process.nextTick(this.end, error);
    }
  }

  private write(request: Buffer): void {
    this.listener?.sending();
    this.socket?.write(request);
  }

  private readonly read = (length: number, bytes: Buffer): boolean => {
    this.readMs = nowMs();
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
    return true;
  };

  private readonly closed = (): void => this.end(this.parser?.endsWithClose ? null : httpError('HTTP_CUT'));

  private readonly end = (error: Error | null, reusable = false): void => {
    const { listener } = this;
    this.listener = null;
    this.parser = null;
    this.reusable = reusable && listener !== null;
    if (!this.reusable) this.socket?.destroy();
    listener?.ended(error);
  };
}

/** All sockets of a thread read into this buffer, so a read allocates nothing and its bytes are soon overwritten. */
const READ_BUFFER = Buffer.allocUnsafeSlow(64 * 1024);
const PROBE_PEER_AFTER_MS = 60_000;

let secureContext: SecureContext | undefined;
/** Resuming each origin's last TLS session saves new connections most of the handshake. */
const sessions = new Map<string, Buffer>();

function openSocket(route: Route, ready: () => void, read: (length: number, bytes: Buffer) => boolean): Socket {
  const { origin, host, port, servername } = route;
  const options = { host, port, onread: { buffer: READ_BUFFER, callback: read as (length: number) => boolean } };
  let socket: Socket;
  if (servername === null) socket = connect(options, ready);
  else {
    const tls = process.getBuiltinModule('node:tls');
    secureContext ??= tls.createSecureContext();
    const secure = { servername, secureContext, session: sessions.get(origin), ALPNProtocols: ['http/1.1'] };
    socket = tls.connect({ ...options, ...secure }, ready);
    socket.on('session', (session: Buffer) => sessions.set(origin, session));
  }
  readOnAfterFailedWrite(socket);
  return socket.setNoDelay(true).setKeepAlive(true, PROBE_PEER_AFTER_MS);
}

/**
 * A server may refuse a big request and close before it has read it all. The write then fails, and Node would drop the
 * socket with the answer unread. The read side learns of the close too, after that answer.
 */
function readOnAfterFailedWrite(socket: Socket): void {
  const write = socket._write.bind(socket);
  socket._write = (bytes, encoding, written): void =>
    write(bytes, encoding, (error) =>
      written(error && /^(EPIPE|ECONNRESET)$/.test(codeOf(error) ?? '') ? null : error),
    );
}
