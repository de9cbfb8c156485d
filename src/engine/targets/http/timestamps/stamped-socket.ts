import type { Socket } from 'node:net';
import { constants } from 'node:os';
import { getSystemErrorName } from 'node:util';
import { nowMs } from '../../../util/clock.js';
import { type BatchPolicy, CLOSE_MS } from './batch-policy.js';
import type { LastRead } from './merged-chunks.js';
import type { StampClock } from './stamp-clock.js';
import { RECEIVED, receive, receivedStampMs, segmentsReceived } from './system-calls.js';

export interface SocketListener {
  /** The bytes are overwritten by the next read. Unless `isKernelTime`, `atMs` is only the time of the read. */
  read(bytes: Buffer, length: number, atMs: number, isKernelTime: boolean): void;
  closed(): void;
  failed(error: Error): void;
}

/** Reads a socket in place of Node, which still writes to it, and gives each read the time at which its bytes arrived. */
export class StampedSocket implements LastRead {
  wasLate = false;
  private sentMs = 0;
  /** When the last request was written, or the last read was made. The next bytes cannot have arrived before then. */
  private usedMs = 0;
  private arrivedMs = 0;
  /** The segments that reads have accounted for. */
  private segments = 0;

  constructor(
    readonly fd: number,
    private readonly socket: Socket,
    private readonly listener: SocketListener,
    private readonly clock: StampClock,
    private readonly policy: BatchPolicy,
  ) {}

  /** Returns the time of the request, which is written next. */
  beginRequest(): number {
    this.sentMs = this.usedMs = this.arrivedMs = nowMs();
    return this.sentMs;
  }

  endRequest(): void {
    this.policy.noteReply(this.arrivedMs - this.sentMs);
  }

  /** Counts the segments since the last call that arrived on their own, but were read together with a later one. */
  takeMergedSegments(): number {
    const accounted = this.segments;
    this.segments = segmentsReceived(this.fd);
    const merged = Math.max(0, this.segments - accounted);
    this.policy.noteMerged(merged);
    return merged;
  }

  /** Returns whether the read filled the buffer, so that more may be waiting. `isOverdue` means that the thread was held up. */
  read(isOverdue: boolean): boolean {
    // Node closes a socket on which a write fails, and its descriptor may belong to another file by now.
    if (this.socket.destroyed) return false;
    const length = receive(this.fd);
    if (length > 0) this.deliver(length, isOverdue);
    else if (length === 0) this.listener.closed();
    else if (length !== -constants.errno.EAGAIN) {
      const code = getSystemErrorName(length);
      this.listener.failed(Object.assign(new Error(`read ${code}`), { code }));
    }
    return length === RECEIVED.length;
  }

  private deliver(length: number, isOverdue: boolean): void {
    const stampMs = receivedStampMs();
    const readMs = nowMs();
    const arrivedMs = stampMs === null ? null : this.clock.convert(stampMs, this.usedMs, readMs);
    // A segment that was sent again can be newer than those after it, and times must not run backwards.
    const atMs = Math.max(arrivedMs ?? readMs, this.arrivedMs);
    this.policy.noteRead(arrivedMs === null ? 0 : atMs - this.arrivedMs);
    this.wasLate = isOverdue || readMs - atMs > CLOSE_MS;
    this.usedMs = readMs;
    this.arrivedMs = atMs;
    this.segments++;
    this.listener.read(RECEIVED, length, atMs, arrivedMs !== null);
  }
}
