import { connect, type Socket } from 'node:net';
import type { SecureContext } from 'node:tls';
import { codeOf } from '../../util/errors.js';
import type { Route } from './route.js';

/** All sockets of a thread read into this buffer, so a read allocates nothing and its bytes are soon overwritten. */
const READ_BUFFER = Buffer.allocUnsafeSlow(64 * 1024);
const PROBE_PEER_AFTER_MS = 60_000;

let secureContext: SecureContext | undefined;
/** Resuming each origin's last TLS session saves new connections most of the handshake. */
const sessions = new Map<string, Buffer>();

/** Calls `ready` once a request can be written, and `read` with what Node reads. */
export function openSocket(route: Route, ready: () => void, read: (bytes: Buffer, length: number) => void): Socket {
  const { origin, host, port, servername } = route;
  const callback = (length: number): boolean => {
    read(READ_BUFFER, length);
    return true;
  };
  const options = { host, port, onread: { buffer: READ_BUFFER, callback } };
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
