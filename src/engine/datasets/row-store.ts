import { createHash, type Hash } from 'node:crypto';
import { readSync } from 'node:fs';
import type { Row } from '../protocol/dataset.js';
import { parseExact, stringifyExact } from '../util/json-exact.js';
import { fitsInBytes } from '../util/utf8.js';
import { ScratchFile } from './scratch-file.js';

const BUFFER_BYTES = 4 * 1024 * 1024;
/** Rows are indexed by the block, since an entry for each of many millions would fill the memory. */
const BLOCK_BYTES = 16 * 1024;
const NEWLINE = 10;

export type AddRow = (row: Row) => Promise<void>;

/**
 * A private copy of a dataset's rows, so that editing the file cannot change a running session. A small one stays in
 * memory; a large one goes to a temporary file.
 */
export class RowStore {
  size = 0;
  private readonly blockRows: number[] = [];
  private readonly blockStarts: number[] = [];
  private buffer = Buffer.allocUnsafeSlow(BUFFER_BYTES);
  /** The buffer that filled up last, which goes to the file while the next one fills. */
  private spare: Buffer<ArrayBuffer> | null = null;
  private writing: Promise<void> = Promise.resolve();
  private readonly hash = createHash('sha256');
  private ungroupedHash: Hash | undefined;
  private totalBytes = 0;
  private spilledBytes = 0;
  private readonly file = new ScratchFile();

  /** Lets `produce` add every row, one after the other. Afterwards the store can be read, unless this has thrown. */
  async fill<Result>(produce: (add: AddRow) => Promise<Result>): Promise<Result> {
    try {
      return await produce((row) => this.add(row)).finally(() => this.writing);
    } catch (error) {
      this.close();
      throw error;
    } finally {
      this.spare = null;
    }
  }

  private async add(row: Row): Promise<void> {
    const json = stringifyExact(row);
    // One byte is kept for the newline.
    const isFull = !fitsInBytes(json, this.buffer.length - (this.totalBytes - this.spilledBytes) - 1);
    if (isFull) await this.spill();
    if (!fitsInBytes(json, this.buffer.length - 1)) this.buffer = Buffer.allocUnsafeSlow(Buffer.byteLength(json) + 1);
    const start = this.totalBytes - this.spilledBytes;
    const end = start + this.buffer.write(json, start);
    if (row.group !== undefined) this.ungroupedHash ??= this.hash.copy();
    this.ungroupedHash?.update(stringifyExact({ ...row, group: undefined }));
    this.hash.update(this.buffer.subarray(start, end));
    this.buffer[end] = NEWLINE;
    const length = end + 1 - start;
    if (isFull || this.totalBytes + length - (this.blockStarts.at(-1) ?? -Infinity) > BLOCK_BYTES) {
      this.blockRows.push(this.size);
      this.blockStarts.push(this.totalBytes);
    }
    this.totalBytes += length;
    this.size++;
  }

  get(index: number): Row {
    const block = countUpTo(this.blockRows, index) - 1;
    const bytes = this.read(this.blockStarts[block] ?? 0, this.blockStarts[block + 1] ?? this.totalBytes);
    let start = 0;
    for (let row = this.blockRows[block] ?? 0; row < index; row++) start = bytes.indexOf(NEWLINE, start) + 1;
    const json = bytes.toString('utf8', start, bytes.indexOf(NEWLINE, start));
    return parseExact(json) as Row;
  }

  /** Hashes all rows, and their timestamps if they have any. No row can be added afterwards. */
  digest(timesMs: Float64Array = new Float64Array()): string {
    return this.hash.update(timesMs).digest('hex');
  }

  /** Returns the digest that the rows would have without their groups, or nothing if they have none. */
  ungroupedDigest(timesMs: Float64Array = new Float64Array()): string | undefined {
    return this.ungroupedHash?.update(timesMs).digest('hex');
  }

  close(): void {
    this.file.close();
  }

  private read(start: number, end: number): Buffer {
    if (this.file.fd === null || start >= this.spilledBytes)
      return this.buffer.subarray(start - this.spilledBytes, end - this.spilledBytes);
    const bytes = Buffer.allocUnsafe(end - start);
    readSync(this.file.fd, bytes, 0, bytes.length, start);
    return bytes;
  }

  private async spill(): Promise<void> {
    await this.writing;
    this.writing = this.file.append(this.buffer.subarray(0, this.totalBytes - this.spilledBytes));
    // An error is thrown by the next spill, or by `fill`.
    this.writing.catch(() => undefined);
    [this.buffer, this.spare] = [this.spare ?? Buffer.allocUnsafeSlow(BUFFER_BYTES), this.buffer];
    this.spilledBytes = this.totalBytes;
  }
}

/** Counts the sorted numbers that are no greater than the value. */
export function countUpTo(sorted: readonly number[], value: number): number {
  let [low, high] = [0, sorted.length];
  while (low < high) {
    const middle = (low + high) >>> 1;
    if ((sorted[middle] ?? 0) <= value) low = middle + 1;
    else high = middle;
  }
  return low;
}
