import type { FileHandle } from 'node:fs/promises';

export const RUN_BYTES = 32;
const STREAMS = ['stdout', 'stderr', 'benchtop'] as const;
const BLOCK_RUNS = 2048;

export type LogStream = (typeof STREAMS)[number];

/**
 * A run is one record of a worker's index, such as `logs/w0.index`: consecutive bytes from one stream. It is written after
 * its bytes, and its time never decreases. `encodeRun` defines the layout, which is internal. A log is readable without it.
 */
export interface Run {
  timeMs: number;
  /** `position` counts all of the worker's output, and `offset` only the run's log file. */
  position: number;
  offset: number;
  length: number;
  /** The sample is 0 for a resident worker, whose `attempt` counts its starts. */
  sample: number;
  attempt: number;
  stream: LogStream;
}

export function indexName(worker: string): string {
  return `${worker}.index`;
}

export function encodeRun({ timeMs, position, offset, length, sample, attempt, stream }: Run): Buffer {
  const bytes = Buffer.alloc(RUN_BYTES);
  bytes.writeDoubleLE(timeMs, 0);
  bytes.writeUIntLE(position, 8, 6);
  bytes.writeUIntLE(offset, 14, 6);
  bytes.writeUInt32LE(length, 20);
  bytes.writeUInt32LE(sample >>> 0, 24);
  bytes.writeUInt16LE(attempt & 0xffff, 28);
  bytes[30] = STREAMS.indexOf(stream) + 1;
  bytes[31] = checksumOf(bytes);
  return bytes;
}

/** Damaged records are left out. */
export async function readRuns(file: FileHandle, first: number, count: number): Promise<Run[]> {
  return (await readSlots(file, first, count)).filter((run) => run !== null);
}

/** Finds the last valid record, and counts the records up to it. A crash may leave half a record, or zeros. */
export async function readLastRun(file: FileHandle, sizeBytes: number): Promise<{ count: number; last: Run | null }> {
  let end = Math.floor(sizeBytes / RUN_BYTES);
  for (let step = 1; end > 0; step = BLOCK_RUNS) {
    const first = Math.max(0, end - step);
    const runs = await readSlots(file, first, end - first);
    const index = runs.findLastIndex((run) => run !== null);
    if (index >= 0) return { count: first + index + 1, last: runs[index] ?? null };
    end = first;
  }
  return { count: 0, last: null };
}

async function readSlots(file: FileHandle, first: number, count: number): Promise<(Run | null)[]> {
  const bytes = Buffer.alloc(count * RUN_BYTES);
  await file.read(bytes, 0, bytes.length, first * RUN_BYTES);
  return Array.from({ length: count }, (_, index) =>
    decodeRun(bytes.subarray(index * RUN_BYTES, (index + 1) * RUN_BYTES)),
  );
}

function decodeRun(bytes: Buffer): Run | null {
  const stream = STREAMS[bytes.readUInt8(30) - 1];
  if (stream === undefined || bytes[31] !== checksumOf(bytes)) return null;
  return {
    timeMs: bytes.readDoubleLE(0),
    position: bytes.readUIntLE(8, 6),
    offset: bytes.readUIntLE(14, 6),
    length: bytes.readUInt32LE(20),
    sample: bytes.readUInt32LE(24),
    attempt: bytes.readUInt16LE(28),
    stream,
  };
}

function checksumOf(bytes: Buffer): number {
  let sum = 0;
  for (let at = 0; at < RUN_BYTES - 1; at++) sum += bytes[at] ?? 0;
  return sum & 0xff;
}
