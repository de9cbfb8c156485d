import { createReadStream } from 'node:fs';
import { pipeline } from 'node:stream';
import { createGunzip } from 'node:zlib';
import { codeOf, fileCause, messageOf, UsageError } from '../util/errors.js';

const CHUNK_BYTES = 64 * 1024;
/** Text shrinks to a third or a tenth. Any ratio passes while the result is small. */
const MAX_GZIP_RATIO = 200;
const SMALL_BYTES = 16 * 1024 * 1024;

/** A file's bytes, unpacked if they are gzipped. */
export async function* readBytes(path: string, name: string, onGzip: () => void): AsyncGenerator<Buffer> {
  const file = readFile(path, name);
  try {
    const { head, all } = await peek(file, 2);
    const gzipped = head[0]?.[0] === 0x1f && head[0][1] === 0x8b;
    if (gzipped) onGzip();
    yield* gzipped ? unpack(all, name) : all;
  } finally {
    await file.return(undefined);
  }
}

async function* readFile(path: string, name: string): AsyncGenerator<Buffer> {
  try {
    yield* createReadStream(path, { highWaterMark: CHUNK_BYTES });
  } catch (error) {
    throw new UsageError(`Cannot read the dataset ${name}: ${fileCause(error)}.\nCheck the path after --dataset.`);
  }
}

async function* unpack(packed: AsyncIterable<Buffer>, name: string): AsyncGenerator<Buffer> {
  // A fault of either stream comes out of the loop below.
  const gunzip = pipeline(packed, createGunzip({ chunkSize: CHUNK_BYTES }), () => undefined);
  let total = 0;
  try {
    for await (const chunk of gunzip) {
      total += chunk.length;
      if (total > SMALL_BYTES && total > gunzip.bytesWritten * MAX_GZIP_RATIO) {
        throw new UsageError(
          `${name} unpacks to over ${MAX_GZIP_RATIO} times its size, as a gzip bomb does.\nIf you trust it, unpack it with gunzip first.`,
        );
      }
      yield chunk;
    }
  } catch (error) {
    if (!codeOf(error)?.startsWith('Z_')) throw error;
    throw new UsageError(`${name} is a damaged or incomplete gzip file (${messageOf(error)}).\nCopy or pack it again.`);
  }
}

/** The first pieces of a stream, up to a total length, and the whole stream again. A fault waits for its turn. */
export async function peek<T extends { length: number }>(
  stream: AsyncGenerator<T>,
  length: number,
): Promise<{ head: T[]; all: AsyncGenerator<T> }> {
  const head: T[] = [];
  const faults: unknown[] = [];
  try {
    for (let total = 0; total < length; ) {
      const next = await stream.next();
      if (next.done) break;
      head.push(next.value);
      total += next.value.length;
    }
  } catch (error) {
    faults.push(error);
  }
  async function* all(): AsyncGenerator<T> {
    yield* head;
    if (faults.length > 0) throw faults[0];
    yield* stream;
  }
  return { head, all: all() };
}
