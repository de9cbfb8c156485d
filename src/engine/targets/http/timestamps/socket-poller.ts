import { closeSync } from 'node:fs';
import type { Socket } from 'node:net';
import { handleOf, socketOver } from '../../../processes/descriptor-socket.js';
import { nowMs } from '../../../util/clock.js';
import { BATCH_MS, BatchPolicy } from './batch-policy.js';
import { EndedReplies } from './ended-replies.js';
import { StampClock } from './stamp-clock.js';
import { type SocketListener, StampedSocket } from './stamped-socket.js';
import * as system from './system-calls.js';

/** Without batches, the sockets are still polled this often. A longer silence shows that the thread was held up. */
const CHECK_MS = 10;
/** Outside batches a read may hold hundreds of chunks, and controls must still get their turn. */
const READS_PER_TURN = 64;

/**
 * Reads one thread's plain TCP sockets with the kernel's receive timestamps, which Node does not pass on. A late read
 * then costs no accuracy, so under load the sockets are read in batches.
 */
export class SocketPoller {
  readonly endedReplies = new EndedReplies(() => this.readAll());
  private readonly sockets = new Map<number, StampedSocket>();
  private readonly clock = new StampClock(system.realTimeMs, nowMs);
  private readonly policy = new BatchPolicy();
  /** Unless it is paused, this wakes the event loop as soon as a socket can be read. */
  private readonly waker: Socket;
  private timer: NodeJS.Timeout | undefined;
  /** The period of the timer, or `null` while there are no sockets. */
  private periodMs: number | null = null;
  private polledMs = 0;
  /** A poll came late, and what waited for it has not all been read yet. */
  private isOverdue = false;

  /**
   * The kernel stamps packets only while some socket asks for it, and takes a moment to start. `standby` is a socket
   * that does nothing but ask, so that the first reply has its stamps too.
   */
  private constructor(
    private readonly epoll: number,
    private readonly standby: number,
  ) {
    // koffi.node.poll would be simpler, but it aborts the whole process if its thread is ended during a callback.
    // With an empty buffer, libuv reads nothing and only says that it could. Node would take that for an error.
    this.waker = socketOver(epoll, { buffer: Buffer.alloc(0), callback: () => true });
    handleOf(this.waker).onread = this.readAll;
  }

  /** Returns `null` if this system gives no stamps, or has no descriptors to spare. */
  static open(): SocketPoller | null {
    if (!system.IS_SUPPORTED) return null;
    const [epoll, standby] = [system.openEpoll(), system.openUnconnected()];
    try {
      if (epoll >= 0 && system.askForStamps(standby)) return new SocketPoller(epoll, standby);
    } catch {
      // There was no descriptor for the waker.
    }
    for (const fd of [epoll, standby]) if (fd >= 0) closeSync(fd);
    return null;
  }

  /** Takes over reading a socket that has just connected. If this returns `null`, Node reads it. */
  add(socket: Socket, listener: SocketListener): StampedSocket | null {
    const { fd } = handleOf(socket);
    if (this.waker.destroyed || !system.askForStamps(fd) || !system.addToEpoll(this.epoll, fd)) return null;
    const stamped = new StampedSocket(fd, socket.pause(), listener, this.clock, this.policy);
    this.sockets.set(fd, stamped);
    if (this.periodMs === null) this.pollEvery(CHECK_MS);
    return stamped;
  }

  remove({ fd }: StampedSocket): void {
    // Closing the socket would not do this while a child that has just been forked holds a copy of it.
    system.removeFromEpoll(this.epoll, fd);
    this.sockets.delete(fd);
    if (this.sockets.size === 0) this.pollEvery(null);
  }

  close(): void {
    if (this.waker.destroyed) return;
    this.endedReplies.flush();
    this.pollEvery(null);
    this.waker.destroy();
    closeSync(this.epoll);
    closeSync(this.standby);
  }

  private readonly readAll = (): void => {
    if (this.waker.destroyed) return;
    const atMs = nowMs();
    this.isOverdue ||= atMs - this.polledMs > (this.periodMs ?? 0) + BATCH_MS;
    this.polledMs = atMs;
    const most = this.periodMs === BATCH_MS ? system.MAX_READY : READS_PER_TURN;
    const count = system.findReady(this.epoll, most);
    let hasMore = count === most;
    this.endedReplies.pollStarted();
    for (let index = 0; index < count; index++) {
      if (this.sockets.get(system.readyFd(index))?.read(this.isOverdue)) hasMore = true;
    }
    if (!hasMore) this.isOverdue = false;
    this.endedReplies.pollEnded();
    if (this.periodMs !== null) this.pollEvery(this.policy.shouldBatch(atMs) && !hasMore ? BATCH_MS : CHECK_MS);
  };

  /** The timer also keeps the thread alive while it has sockets. */
  private pollEvery(periodMs: number | null): void {
    if (periodMs === this.periodMs) return;
    if (this.periodMs === null) this.polledMs = nowMs();
    this.periodMs = periodMs;
    clearInterval(this.timer);
    if (periodMs !== null) this.timer = setInterval(this.readAll, periodMs);
    if (periodMs === BATCH_MS) this.waker.pause();
    else this.waker.resume();
  }
}
