import type { LogStream } from '../logs/index-format.js';
import { TIMED_OUT, within } from '../util/deadline.js';
import type { OutputPiece } from './messages.js';

/** Only one batch of each log is on its way at a time, so a control never waits behind more than that. */
const BATCH_BYTES = 64 * 1024;
const BACKLOG_BYTES = 16 * 1024 * 1024;
/** An ended tree waits for its backlog to be sent, unless the engine has taken nothing for this long. */
const STALL_MS = 30_000;

/**
 * Sends a tree's output to an engine on another machine, in place of a log file. The process never waits for the link.
 * If it outruns the link, the oldest output is dropped, so that its last lines arrive.
 */
export class LogRelay {
  private readonly backlog: { stream: LogStream; bytes: Buffer }[] = [];
  private backlogBytes = 0;
  private droppedBytes = 0;
  private isSending = false;
  private isHurried = false;
  private wake: () => void = () => undefined;

  constructor(private readonly send: (pieces: OutputPiece[]) => void) {}

  write(bytes: Buffer, stream: LogStream): void {
    this.backlog.push({ stream, bytes });
    this.backlogBytes += bytes.length;
    this.keepLast(BACKLOG_BYTES);
    if (!this.isSending) this.sendBatch();
  }

  note(text: string): void {
    this.write(Buffer.from(text), 'benchtop');
  }

  /** The engine has written the last batch. */
  taken(): void {
    this.sendBatch();
    this.wake();
  }

  /** A tree that is killed must end at once, whatever its backlog. */
  hurry(): void {
    this.isHurried = true;
    this.wake();
  }

  async close(): Promise<void> {
    while (!this.isHurried && this.backlog.length > 0) {
      const woken = new Promise<void>((resolve) => {
        this.wake = resolve;
      });
      if ((await within(STALL_MS, woken)) === TIMED_OUT) break;
    }
    this.keepLast(2 * BATCH_BYTES);
    while (this.backlog.length > 0) this.sendBatch();
  }

  private keepLast(limitBytes: number): void {
    while (this.backlogBytes > limitBytes) this.droppedBytes += this.takeOldest()?.bytes.length ?? 0;
  }

  private takeOldest(): { stream: LogStream; bytes: Buffer } | undefined {
    const oldest = this.backlog.shift();
    this.backlogBytes -= oldest?.bytes.length ?? 0;
    return oldest;
  }

  private sendBatch(): void {
    const pieces: OutputPiece[] = [];
    const add = (stream: LogStream, bytes: Buffer): number => pieces.push({ stream, base64: bytes.toString('base64') });
    if (this.droppedBytes > 0)
      add('benchtop', Buffer.from(`${this.droppedBytes} bytes were dropped here because they came too fast to send`));
    this.droppedBytes = 0;
    for (const restBytes = this.backlogBytes - BATCH_BYTES; this.backlogBytes > restBytes; ) {
      const oldest = this.takeOldest();
      if (oldest === undefined) break;
      add(oldest.stream, oldest.bytes);
    }
    this.isSending = pieces.length > 0;
    if (this.isSending) this.send(pieces);
  }
}
