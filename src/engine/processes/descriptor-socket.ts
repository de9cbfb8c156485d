import { closeSync } from 'node:fs';
import { type OnReadOpts, Socket, type SocketConstructorOpts } from 'node:net';
import koffi from 'koffi';
import { O_CLOEXEC, openPipe } from './libc.js';

const dup3 = koffi.load(null).func('int dup3(int from, int to, int flags)');

/**
 * Puts a copy of any descriptor on the event loop. Node watches only pipes and sockets, so it is given a pipe, which the
 * copy then replaces. The socket keeps no process alive. Throws if no descriptor is free.
 */
export function socketOver(fd: number, onread: OnReadOpts): Socket {
  const { readFd, writeFd } = openPipe();
  const socket = new Socket({ fd: readFd, readable: true, writable: false, onread } as SocketConstructorOpts).unref();
  dup3(fd, readFd, O_CLOEXEC);
  closeSync(writeFd);
  return socket;
}

/** Node documents neither of these, but its own streams are built on both. */
interface StreamHandle {
  fd: number;
  onread(): void;
}

export function handleOf(socket: Socket): StreamHandle {
  return (socket as unknown as { _handle: StreamHandle })._handle;
}
