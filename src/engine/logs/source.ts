import { readdir, stat } from 'node:fs/promises';
import { join } from 'node:path';
import { FILES, parseSampleLogName, sampleLogName } from '../protocol/session-folder.js';
import { codeOf } from '../util/errors.js';
import { indexName, type Run } from './index-format.js';
import { LogIndexReader, withFile } from './index-reader.js';

/** The index lags the logs by milliseconds. If it has not grown for this long, it may never catch up. */
const INDEX_TIMEOUT_MS = 1000;
/** Jobs that printed this shortly before the index's end may have printed more. */
const RECENT_MS = 5000;

/** A piece is a run with its bytes, one per character. Unindexed bytes count as stdout. */
export interface Piece extends Run {
  bytes: string;
}

/** Presents one worker's output as one sequence of bytes: its log, or the logs of its jobs. */
export class LogSource {
  size = 0;
  /** The generation increases when bytes that were already read may have changed. */
  generation = 0;
  private readonly root: string;
  private readonly index: LogIndexReader;
  private unindexed: Run[] = [];
  private quietSinceMs = 0;
  private scannedAtMs = Number.NEGATIVE_INFINITY;

  constructor(
    folder: string,
    readonly worker: string,
    readonly ofJobs: boolean,
  ) {
    this.root = join(folder, FILES.logs);
    this.index = new LogIndexReader(join(this.root, indexName(worker)));
  }

  async refresh(ended: boolean): Promise<void> {
    const [known, atMs] = [this.index.count, performance.now()];
    await this.index.refresh();
    const { count, last } = this.index;
    if (count !== known) {
      if (this.unindexed.length > 0) this.generation++;
      this.unindexed = [];
      this.quietSinceMs = atMs;
    }
    const end = last ? last.position + last.length : 0;
    if (!this.ofJobs) await this.findUnindexedTail(end, ended || atMs - this.quietSinceMs > INDEX_TIMEOUT_MS);
    else if (ended ? this.scannedAtMs < Infinity : last === null && atMs - this.scannedAtMs > INDEX_TIMEOUT_MS) {
      await this.findUnindexedJobs(end);
      this.scannedAtMs = ended ? Infinity : performance.now();
    }
    const size = this.unindexed.reduce((sum, run) => sum + run.length, end);
    if (size < this.size) this.generation++;
    this.size = size;
  }

  async positionAt(timeMs: number): Promise<number> {
    const reached = (run: Run): boolean => run.timeMs >= timeMs;
    const [run = this.unindexed.find(reached)] = await this.index.slice(reached, () => true);
    return Math.min(run?.position ?? this.size, this.size);
  }

  async read(from: number, to: number): Promise<Piece[]> {
    const reached = (run: Run): boolean => run.position + run.length > from;
    const indexed = await this.index.slice(reached, (run) => run.position + run.length >= to);
    const byFile = new Map<string, Piece[]>();
    const pieces: Piece[] = [];
    let at = from;
    const add = (run: Run): void => {
      const end = Math.min(to, run.position + run.length);
      const position = Math.max(at, run.position);
      if (end <= position) return;
      const piece = {
        ...run,
        position,
        offset: run.offset + position - run.position,
        length: end - position,
        bytes: '',
      };
      const path = this.pathOf(run);
      if (byFile.get(path)?.push(piece) === undefined) byFile.set(path, [piece]);
      pieces.push(piece);
      at = end;
    };
    for (const run of [...indexed, ...this.unindexed]) {
      if (!this.ofJobs && run.position > at)
        add({ ...this.unindexedRun(at, at, run.position - at), timeMs: run.timeMs });
      add(run);
    }
    if (!this.ofJobs) add(this.unindexedRun(at, at, to - at));
    for (const [path, ofFile] of byFile) await fill(path, ofFile, to - from);
    return pieces;
  }

  private pathOf({ sample, attempt }: Pick<Run, 'sample' | 'attempt'>): string {
    return join(this.root, this.ofJobs ? join(this.worker, sampleLogName(sample, attempt)) : `${this.worker}.log`);
  }

  private unindexedRun(position: number, offset: number, length: number): Run {
    return { timeMs: this.index.last?.timeMs ?? 0, position, offset, length, sample: 0, attempt: 0, stream: 'stdout' };
  }

  private async findUnindexedTail(end: number, overdue: boolean): Promise<void> {
    const length = (await sizeOf(join(this.root, `${this.worker}.log`))) - end;
    if (length <= 0) this.quietSinceMs = performance.now();
    this.unindexed = length > 0 && (overdue || end === 0) ? [this.unindexedRun(end, end, length)] : [];
  }

  private async findUnindexedJobs(end: number): Promise<void> {
    const names = await readdir(join(this.root, this.worker)).catch(unlessMissing([]));
    const indexedBytes = new Map(names.map((name) => [name, 0]));
    const recentMs = (this.index.last?.timeMs ?? 0) - RECENT_MS;
    await this.index.scan(
      () => true,
      ({ sample, attempt, offset, length, timeMs }) => {
        if (timeMs < recentMs) indexedBytes.delete(sampleLogName(sample, attempt));
        else indexedBytes.set(sampleLogName(sample, attempt), offset + length);
        return true;
      },
    );
    const jobs = [...indexedBytes.keys()].flatMap((name) => parseSampleLogName(name) ?? []);
    const strays: Run[] = [];
    let position = end;
    for (const job of jobs.sort((a, b) => a.sample - b.sample || a.attempt - b.attempt)) {
      const offset = indexedBytes.get(sampleLogName(job.sample, job.attempt)) ?? 0;
      const length = (await sizeOf(this.pathOf(job))) - offset;
      if (length <= 0) continue;
      strays.push({ ...this.unindexedRun(position, offset, length), ...job });
      position += length;
    }
    if (this.unindexed.some((run, index) => run.position !== strays[index]?.position)) this.generation++;
    this.unindexed = strays;
  }
}

/** Pieces of one file lie side by side, so one read serves them all. */
async function fill(path: string, pieces: Piece[], maxBytes: number): Promise<void> {
  const start = pieces[0]?.offset ?? 0;
  const buffer = Buffer.allocUnsafe(maxBytes);
  const { bytesRead } = await withFile(path, (file) => file.read(buffer, 0, maxBytes, start)).catch(
    unlessMissing({ bytesRead: 0 }),
  );
  for (const piece of pieces)
    piece.bytes = buffer.toString(
      'latin1',
      piece.offset - start,
      Math.min(bytesRead, piece.offset - start + piece.length),
    );
}

async function sizeOf(path: string): Promise<number> {
  const stats = await stat(path).catch(unlessMissing(null));
  if (stats?.isFile() === false) throw new Error('it is not a regular file');
  return stats?.size ?? 0;
}

function unlessMissing<T>(instead: T): (error: unknown) => T {
  return (error) => {
    if (codeOf(error) !== 'ENOENT') throw error;
    return instead;
  };
}
