import { type FileHandle, open } from 'node:fs/promises';
import { basename, dirname, join } from 'node:path';

import { parseSampleLogName } from '../protocol/session-folder.js';
import { encodeRun, indexName, type LogStream, RUN_BYTES, type Run, readLastRun } from './index-format.js';

/** Bytes of one stream that come within this time share a record, which is what keeps a flood cheap. */
const FLUSH_MS = 10;
const MAX_WAITING_RUNS = 16_384;
const MAX_RUN_BYTES = 2 ** 30;
const WORKER = /^w\d+$/;

const writers = new Map<string, IndexWriter>();
/** The writers that may not keep their file open take turns, so that together they need one descriptor. */
const sharedTurn = { last: Promise.resolve() };

/** Records in a worker's index what one process adds to its log. */
export class LogIndexer {
  /** The indexed bytes end here. Later ones may have been skipped while the disk stalled. */
  private indexedTo: number | null = null;

  private constructor(
    private readonly writer: IndexWriter,
    private readonly process: Process,
  ) {}

  /** Only `w0.log` and `w0/17.log` have an index. At most `maxOpen` indexes stay open between writes. */
  static of(logPath: string, maxOpen: number): LogIndexer | null {
    const job = parseSampleLogName(basename(logPath));
    const workerPath = job ? dirname(logPath) : logPath.replace(/\.log$/, '');
    if (!WORKER.test(basename(workerPath))) return null;
    const path = join(dirname(workerPath), indexName(basename(workerPath)));
    const writer = writers.get(path) ?? new IndexWriter(path, writers.size < maxOpen);
    writers.set(path, writer);
    return new LogIndexer(writer, { isJob: job !== null, sample: job?.sample ?? 0, attempt: job?.attempt ?? null });
  }

  /** The bytes are in the log by now, so the index is never ahead of it. */
  index(stream: LogStream, timeMs: number, from: number, to: number): void {
    this.indexedTo ??= from;
    const length = Math.min(to - this.indexedTo, MAX_RUN_BYTES);
    if (this.writer.add({ process: this.process, stream, timeMs, offset: this.indexedTo, length }))
      this.indexedTo += length;
  }

  flush(): Promise<void> {
    return this.writer.flush();
  }
}

interface Process {
  isJob: boolean;
  sample: number;
  /** A resident worker has no attempt until its start is numbered from the index. */
  attempt: number | null;
}

type Waiting = Pick<Run, 'stream' | 'timeMs' | 'offset' | 'length'> & { process: Process };

/** Appends to one index for as long as the guardian lives. Nothing waits for it, and failed writes are retried. */
class IndexWriter {
  private waiting: Waiting[] = [];
  private file: FileHandle | null = null;
  private count = 0;
  private last: Run | null = null;
  private timer: NodeJS.Timeout | null = null;
  private readonly turn: { last: Promise<void> };
  private next: Promise<void> | null = null;

  constructor(
    private readonly path: string,
    private readonly staysOpen: boolean,
  ) {
    this.turn = staysOpen ? { last: Promise.resolve() } : sharedTurn;
  }

  /** Returns false if the queue is full. */
  add(run: Waiting): boolean {
    const last = this.waiting.at(-1);
    this.timer ??= setTimeout(() => void this.flush(), FLUSH_MS);
    if (last?.process === run.process && last.stream === run.stream && last.length < MAX_RUN_BYTES) {
      last.length += run.length;
    } else if (this.waiting.length < MAX_WAITING_RUNS) this.waiting.push(run);
    else return false;
    return true;
  }

  flush(): Promise<void> {
    clearTimeout(this.timer ?? undefined);
    this.timer = null;
    this.next ??= this.turn.last.then(() => {
      this.next = null;
      return this.write();
    });
    this.turn.last = this.next;
    return this.next;
  }

  private async write(): Promise<void> {
    const batch = this.waiting;
    if (batch.length === 0) return;
    this.waiting = [];
    try {
      this.file ??= await this.open();
      let { last } = this;
      const records = batch.map(({ process, ...run }) => {
        process.attempt ??= (last?.attempt ?? 0) + 1;
        const position = process.isJob ? (last?.position ?? 0) + (last?.length ?? 0) : run.offset;
        // Readers bisect by time, so it never goes back.
        const timeMs = Math.max(run.timeMs, last?.timeMs ?? 0);
        last = { ...run, timeMs, position, sample: process.sample, attempt: process.attempt };
        return encodeRun(last);
      });
      await this.file.appendFile(Buffer.concat(records));
      this.count += records.length;
      this.last = last;
    } catch {
      await this.file?.truncate(this.count * RUN_BYTES).catch(() => undefined);
      if (batch.length + this.waiting.length <= 2 * MAX_WAITING_RUNS) this.waiting = batch.concat(this.waiting);
    }
    if (this.staysOpen) return;
    await this.file?.close().catch(() => undefined);
    this.file = null;
  }

  /** A continued session appends after the last valid record. */
  private async open(): Promise<FileHandle> {
    const file = await open(this.path, 'a+');
    try {
      ({ count: this.count, last: this.last } = await readLastRun(file, (await file.stat()).size));
      await file.truncate(this.count * RUN_BYTES);
      return file;
    } catch (error) {
      await file.close();
      throw error;
    }
  }
}
