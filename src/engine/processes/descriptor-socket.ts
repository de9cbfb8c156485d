import { closeSync } from 'node:fs';
import { type OnReadOpts, Socket, type SocketConstructorOpts } from 'node:net';
import { openPipe, replaceDescriptor } from './libc.js';

/**
 * Puts a copy of any descriptor on the event loop. Node watches only pipes and sockets, so it is given a pipe, which the
 * copy then replaces. The socket keeps no process alive. Throws if no descriptor is free.
 */
export function socketOver(fd: number, onread: OnReadOpts): Socket {
  const { readFd, writeFd } = openPipe();
  const socket = new Socket({ fd: readFd, readable: true, writable: false, onread } as SocketConstructorOpts).unref();
  const isReplaced = replaceDescriptor(readFd, fd);
  closeSync(writeFd);
  if (isReplaced) return socket;
  socket.destroy();
  throw new Error(`descriptor ${fd} cannot be copied`);
}

/** Node documents neither of these, but its own streams are built on both. */
interface StreamHandle {
  fd: number;
  onread(): void;
}

export function handleOf(socket: Socket): StreamHandle {
  return (socket as unknown as { _handle: StreamHandle })._handle;
}
