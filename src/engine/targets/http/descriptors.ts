import { listFolder, openFileLimit } from '../../util/system-files.js';

/** The engine needs these for its files, clients and DNS, however high the load is. */
const SPARE_DESCRIPTORS = 48;
const NO_LIMIT = 2 ** 31 - 1;

/** Counts the file descriptors of connections, across all threads that share `cells`. */
export class Descriptors {
  private readonly own: number;

  /** `cells` holds the limit, which is 0 until first needed, and then each thread's count. The main thread is 0. */
  constructor(
    readonly cells: Int32Array,
    thread: number,
  ) {
    this.own = 1 + thread;
  }

  static forThreads(count: number): Descriptors {
    return new Descriptors(new Int32Array(new SharedArrayBuffer(4 * (1 + count))), 0);
  }

  take(count = 1): boolean {
    const { cells } = this;
    if (Atomics.load(cells, 0) === 0) Atomics.compareExchange(cells, 0, 0, limitNow());
    // Adding comes first, so that two threads cannot both take the last one.
    Atomics.add(cells, this.own, count);
    let held = 0;
    for (let index = 1; index < cells.length; index++) held += Atomics.load(cells, index);
    if (held <= Atomics.load(cells, 0)) return true;
    Atomics.sub(cells, this.own, count);
    return false;
  }

  release(): void {
    Atomics.sub(this.cells, this.own, 1);
  }

  releaseAll(): void {
    Atomics.store(this.cells, this.own, 0);
  }
}

function limitNow(): number {
  const open = listFolder('/proc/self/fd')?.length ?? 0;
  return Math.max(1, Math.min(openFileLimit(), NO_LIMIT) - open - SPARE_DESCRIPTORS);
}
