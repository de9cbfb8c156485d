import { createReadStream } from 'node:fs';
import { pipeline } from 'node:stream';
import { createGunzip } from 'node:zlib';
import { codeOf, fileCause, messageOf, UsageError } from '../util/errors.js';

/** Large reads wait less for the thread pool, and small chunks decode to strings that are cheap to collect. */
const READ_BYTES = 128 * 1024;
const CHUNK_BYTES = 64 * 1024;
/** Real text packs to a third or a tenth of its size. Any ratio is allowed while the result is small. */
const MAX_GZIP_RATIO = 200;
const SMALL_BYTES = 16 * 1024 * 1024;

const CONVERT = 'Save it as UTF-8 ("CSV UTF-8" in Excel), or convert it with iconv.';
const EXPORT = 'Export it as CSV, JSONL or Parquet.';

/** The first bytes of the formats that benchtop cannot read, with the next step for each. */
const SIGNATURES: [start: string, what: string, step: string][] = [
  ['\x1f\x8b', 'compressed with gzip', 'Unpack it with gunzip.'],
  ['\xfd7zXZ\0', 'compressed with xz', 'Unpack it with unxz.'],
  ['BZh91AY', 'compressed with bzip2', 'Unpack it with bunzip2.'],
  ['\x28\xb5\x2f\xfd', 'compressed with zstd', 'Unpack it with unzstd.'],
  ['PK\x03\x04', 'a workbook or a zip archive', 'Save the sheet as "CSV UTF-8", or unzip the archive.'],
  ['\xd0\xcf\x11\xe0', 'an Excel workbook', 'Save the sheet as "CSV UTF-8".'],
  ['ARROW1\0', 'an Arrow file', EXPORT],
  ['\xff\xff\xff\xff', 'an Arrow stream', EXPORT],
  ['version https://git-lfs', 'a Git LFS pointer, not the data', 'Fetch the data with: git lfs pull'],
  ['\xff\xfe\0\0', 'UTF-32 text', CONVERT],
  ['\0\0\xfe\xff', 'UTF-32 text', CONVERT],
];

/** Explains why a file that starts with these bytes is not a dataset, if its format is a known one. */
export function unreadableFormat(start: string): string | undefined {
  const signature = SIGNATURES.find(([bytes]) => start.startsWith(bytes));
  return signature && `the file is ${signature[1]}.\n${signature[2]}`;
}

/** Reads a file's bytes, and unpacks them if they are gzipped. */
export async function* readBytes(
  path: string,
  name: string,
  onGzip: () => void,
  option: 'dataset' | 'commands' = 'dataset',
): AsyncGenerator<Buffer> {
  const file = readFile(path, name, option);
  try {
    const { head, all } = await peek(file, 2);
    const gzipped = head[0]?.[0] === 0x1f && head[0][1] === 0x8b;
    if (gzipped) onGzip();
    yield* gzipped ? unpack(all, name) : all;
  } finally {
    await file.return(undefined);
  }
}

async function* readFile(path: string, name: string, option: string): AsyncGenerator<Buffer> {
  try {
    const reads: AsyncIterable<Buffer> = createReadStream(path, { highWaterMark: READ_BYTES });
    for await (const bytes of reads) {
      for (let start = 0; start < bytes.length; start += CHUNK_BYTES) yield bytes.subarray(start, start + CHUNK_BYTES);
    }
  } catch (error) {
    throw new UsageError(
      `Cannot read the ${option === 'dataset' ? option : 'file'} ${name}: ${fileCause(error)}.\nCheck the path after --${option}.`,
    );
  }
}

async function* unpack(packed: AsyncIterable<Buffer>, name: string): AsyncGenerator<Buffer> {
  // An error in either stream is thrown by the loop below.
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

/** Reads `length` ahead, and returns that head and the whole stream. An error is thrown only when it is reached. */
export async function peek<T extends { length: number }>(
  stream: AsyncGenerator<T>,
  length: number,
  head: T[] = [],
): Promise<{ head: T[]; all: AsyncGenerator<T> }> {
  const errors: unknown[] = [];
  try {
    for (let total = 0; total < length; ) {
      const next = await stream.next();
      if (next.done) break;
      head.push(next.value);
      total += next.value.length;
    }
  } catch (error) {
    errors.push(error);
  }
  async function* all(): AsyncGenerator<T> {
    yield* head;
    if (errors.length > 0) throw errors[0];
    yield* stream;
  }
  return { head, all: all() };
}
