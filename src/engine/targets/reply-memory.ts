import type { Reply, SampleError } from '../protocol/attempt.js';

const MIB = 1024 * 1024;
const TOTAL_MIB = 512;
/** Large replies get only a part of the total, so that endless ones cannot crowd out the ordinary ones. */
const LARGE = { fromBytes: MIB, totalMib: 256 };
/** Memory is reserved in steps, since most reads add only a few bytes. */
const STEP_BYTES = 4096;
const KEPT = { characters: 64 * 1024, chunks: 8192 };

/** A chunk's time is kept as a double, in an array that grows by half at a time. */
export const BYTES_PER_CHUNK = 12;

export const OUT_OF_REPLY_MEMORY: SampleError = {
  kind: 'reply_too_large',
  message: `the replies in flight passed benchtop's memory limit (${TOTAL_MIB} MiB in all, ${LARGE.totalMib} MiB once one is over 1 MiB): set --max-tokens, or lower the load`,
};

/** Counts the memory of all replies in flight, across the threads that share `steps`. */
export class ReplyMemory {
  /** `steps` has a count for each thread, of which the main thread is number 0. */
  constructor(
    readonly steps: Int32Array = new Int32Array(1),
    private readonly thread = 0,
  ) {}

  static forThreads(count: number): ReplyMemory {
    return new ReplyMemory(new Int32Array(new SharedArrayBuffer(4 * count)));
  }

  add(steps: number): number {
    Atomics.add(this.steps, this.thread, steps);
    return this.steps.reduce((sum, each) => sum + each) * STEP_BYTES;
  }

  releaseAll(): void {
    Atomics.store(this.steps, this.thread, 0);
  }
}

export class Reservation {
  private steps = 0;

  constructor(private readonly memory: ReplyMemory) {}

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

/** Keeps only the start of an oversized reply, since storing all of it would copy it several times. */
export function startOf({ output, chunkMs }: Pick<Reply, 'output' | 'chunkMs'>): Pick<Reply, 'output' | 'chunkMs'> {
  // A plain slice would keep the whole string alive.
  return { output: Buffer.from(output.slice(0, KEPT.characters)).toString(), chunkMs: chunkMs.slice(0, KEPT.chunks) };
}
