import { rmSync } from 'node:fs';
import { Pull } from 'zeromq';
import type { ServerLoad } from '../../protocol/metrics.js';
import { MAX_FRAME_BYTES, readFrame } from './frame.js';
import type { SocketSpec } from './messages.js';
import { RecordLoad } from './record-load.js';

/**
 * ZeroMQ stops reading a connection whose queue is full, and if the sender exits just then, it drops what the
 * kernel still holds. So the queue is long enough for any burst, and bounds only an endless flood.
 */
export const QUEUE_FRAMES = 250_000;

/** Reads iteration records from one ZeroMQ socket, and follows the load that they report. */
export class Receiver {
  frames = 0;
  malformed = 0;
  // ZeroMQ cuts the connection at a frame over its own limit, so ours is lower: such a frame costs only itself.
  private readonly socket = new Pull({ receiveHighWaterMark: QUEUE_FRAMES, maxMessageSize: 16 * MAX_FRAME_BYTES });
  private recordLoad = new RecordLoad();
  private unreported: RecordLoad | null = null;

  constructor(readonly spec: SocketSpec) {}

  bind(): Promise<void> {
    return this.socket.bind(`ipc://${this.spec.path}`);
  }

  async receive(onLine: (line: string) => void): Promise<void> {
    try {
      for await (const parts of this.socket) for (const part of parts) this.take(part, onLine);
    } catch (error) {
      // A pending receive fails when the socket closes.
      if (!this.socket.closed) throw error;
    }
  }

  takeLoad(): ServerLoad | null {
    const load = this.unreported?.load('iterations') ?? null;
    this.unreported = null;
    return load;
  }

  close(): void {
    this.socket.close();
    rmSync(this.spec.path, { force: true });
  }

  private take(bytes: Buffer, onLine: (line: string) => void): void {
    this.frames++;
    const frame = readFrame(bytes);
    if (frame.kind === 'malformed') this.malformed++;
    // The socket stays open for other senders, and for this one after a restart.
    else if (frame.kind === 'end') this.recordLoad = new RecordLoad();
    else {
      onLine(frame.line);
      if (this.recordLoad.add(frame.fields)) this.unreported = this.recordLoad;
    }
  }
}
