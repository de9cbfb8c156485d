import { createWriteStream, type WriteStream } from 'node:fs';
import { stat } from 'node:fs/promises';
import { finished } from 'node:stream/promises';
import { nowMs } from '../util/clock.js';
import { within } from '../util/deadline.js';
import type { LogStream } from './index-format.js';
import { LogIndexer } from './index-writer.js';

const BUFFER_BYTES = 4 * 1024 * 1024;
const STALL_MS = 1000;

interface Pausable {
  pause(): unknown;
  resume(): unknown;
}

/**
 * Writes a raw log. A process that outruns the disk waits for it, but never for long: while the disk stalls or is full,
 * output is dropped, and the log says how much.
 */
export class LogFile {
  private readonly file: WriteStream;
  private stalled = false;
  private droppedBytes = 0;
  /** The log ends in the middle of this stream's line. */
  private midLine: LogStream | null = null;
  private readonly indexer: LogIndexer | null;
  private sizeBytes = 0;
  private measured: Promise<void> | null = null;

  constructor(
    private readonly path: string,
    maxOpenIndexes = Number.POSITIVE_INFINITY,
  ) {
    this.file = createWriteStream(path, { flags: 'a', highWaterMark: BUFFER_BYTES });
    this.file.setMaxListeners(0);
    this.file.on('error', () => {
      this.stalled = true;
    });
    this.file.on('drain', () => this.recover());
    this.indexer = LogIndexer.of(path, maxOpenIndexes);
  }

  write(chunk: Buffer, stream: LogStream, source: Pausable): void {
    if (this.stalled) {
      this.droppedBytes += chunk.length;
      return;
    }
    if (!this.append(chunk, stream)) this.holdBack(source);
  }

  note(text: string): void {
    if (this.stalled) return;
    if (this.midLine) this.append(Buffer.from('\n'), this.midLine);
    this.append(Buffer.from(`[benchtop] ${text}\n`), 'benchtop');
  }

  async close(): Promise<void> {
    await within(5 * STALL_MS, this.end());
  }

  private async end(): Promise<void> {
    await this.measured;
    if (this.file.writable) this.recover();
    this.file.end();
    await finished(this.file).catch(() => undefined);
    await this.indexer?.flush();
  }

  /** A worker that restarts adds to its log, and the index must know from where. */
  private async measure(): Promise<void> {
    this.file.cork();
    this.sizeBytes = (await stat(this.path).catch(() => null))?.size ?? 0;
    this.file.uncork();
  }

  private append(chunk: Buffer, stream: LogStream): boolean {
    this.measured ??= this.measure();
    const [timeMs, { length }] = [nowMs(), chunk];
    this.midLine = chunk.at(-1) === 0x0a ? null : stream;
    return this.file.write(chunk, (error) => {
      if (error) return;
      this.indexer?.index(stream, timeMs, this.sizeBytes, this.sizeBytes + length);
      this.sizeBytes += length;
    });
  }

  private recover(): void {
    this.stalled = false;
    if (this.droppedBytes > 0) this.note(`${this.droppedBytes} bytes were dropped here because the disk stalled`);
    this.droppedBytes = 0;
  }

  private holdBack(source: Pausable): void {
    const release = (): void => {
      clearTimeout(timer);
      this.file.off('drain', release);
      source.resume();
    };
    const timer = setTimeout(() => {
      this.stalled = true;
      release();
    }, STALL_MS);
    this.file.once('drain', release);
    source.pause();
  }
}
