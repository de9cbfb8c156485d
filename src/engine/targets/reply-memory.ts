import type { Reply, SampleError } from '../protocol/attempt.js';

const MIB = 1024 * 1024;
const TOTAL_MIB = 512;
/** Large replies get only a part of the total, so that endless ones cannot crowd out the ordinary ones. */
const LARGE = { fromBytes: MIB, totalMib: 256 };
/** Memory is reserved in steps, since most reads add only a few bytes. */
const STEP_BYTES = 4096;
/** What is stored of a reply that was too large. */
const KEPT = { characters: 64 * 1024, chunks: 8192 };

/** A chunk's time is kept as a double, in an array that grows by half at a time. */
export const BYTES_PER_CHUNK = 12;

export const OUT_OF_REPLY_MEMORY: SampleError = {
  kind: 'reply_too_large',
  message: `the replies in flight passed benchtop's memory limit (${TOTAL_MIB} MiB in all, ${LARGE.totalMib} MiB once one is over 1 MiB): set --max-tokens, or lower the load`,
};

/** The memory that all replies in flight hold, counted together by the threads that share `steps`. */
export class ReplyMemory {
  /** `steps` has a count for each thread, of which the main thread is number 0. */
  constructor(
    readonly steps: Int32Array = new Int32Array(1),
    private readonly thread = 0,
  ) {}

  static forThreads(count: number): ReplyMemory {
    return new ReplyMemory(new Int32Array(new SharedArrayBuffer(4 * count)));
  }

  /** Adds steps to this thread's count, or takes them off, and returns the bytes that all threads hold. */
  add(steps: number): number {
    Atomics.add(this.steps, this.thread, steps);
    return this.steps.reduce((sum, each) => sum + each) * STEP_BYTES;
  }

  /** For a thread that has ended. */
  releaseAll(): void {
    Atomics.store(this.steps, this.thread, 0);
  }
}

/** One reply's share of the memory. */
export class Reservation {
  private steps = 0;

  constructor(private readonly memory: ReplyMemory) {}

  /** Returns false if the reply must be ended, because there is no room for it at this size. */
  growTo(bytes: number): boolean {
    const steps = Math.ceil(bytes / STEP_BYTES);
    if (steps <= this.steps) return true;
    const totalBytes = this.memory.add(steps - this.steps);
    this.steps = steps;
    return totalBytes <= (bytes > LARGE.fromBytes ? LARGE.totalMib : TOTAL_MIB) * MIB;
  }

  release(): void {
    this.memory.add(-this.steps);
    this.steps = 0;
  }
}

/** The start of a reply that was too large. Recording all of it would copy it several times. */
export function startOf({ output, chunkMs }: Pick<Reply, 'output' | 'chunkMs'>): Pick<Reply, 'output' | 'chunkMs'> {
  // A plain slice would keep the whole string alive.
  return { output: Buffer.from(output.slice(0, KEPT.characters)).toString(), chunkMs: chunkMs.slice(0, KEPT.chunks) };
}
