import { closeSync, fstatSync, ftruncateSync, openSync, readSync, writeSync } from 'node:fs';

const BATCH_CHARACTERS = 256 * 1024;
const NEWLINE = 0x0a;

/** Appends lines in batches. A failed write drops its lines, and leaves no partial line. */
export class LineFile {
  written = 0;
  private readonly fd: number;
  private batch = '';
  private batchLines = 0;

  constructor(
    path: string,
    private readonly onError: (error: unknown) => void,
  ) {
    this.fd = openSync(path, 'a+');
    const { size } = fstatSync(this.fd);
    const last = Buffer.of(NEWLINE);
    if (size > 0) readSync(this.fd, last, 0, 1, size - 1);
    if (last[0] !== NEWLINE) writeSync(this.fd, '\n');
  }

  add(line: string): void {
    if (this.batchLines++ === 0) setImmediate(() => this.flush());
    this.batch += `${line}\n`;
    if (this.batch.length >= BATCH_CHARACTERS) this.flush();
  }

  close(): void {
    this.flush();
    try {
      closeSync(this.fd);
    } catch (error) {
      // A network file system may report a failed write only now.
      this.onError(error);
    }
  }

  private flush(): void {
    const bytes = Buffer.from(this.batch);
    const lines = this.batchLines;
    this.batch = '';
    this.batchLines = 0;
    let done = 0;
    try {
      while (done < bytes.length) done += writeSync(this.fd, bytes, done);
      this.written += lines;
    } catch (error) {
      this.onError(error);
      this.keepWholeLines(bytes.subarray(0, done));
    }
  }

  private keepWholeLines(part: Buffer): void {
    this.written += part.reduce((lines, byte) => lines + Number(byte === NEWLINE), 0);
    const tornBytes = part.length - (part.lastIndexOf(NEWLINE) + 1);
    try {
      if (tornBytes > 0) ftruncateSync(this.fd, fstatSync(this.fd).size - tornBytes);
    } catch (error) {
      this.onError(error);
    }
  }
}
