import { constants, type FileHandle, open, stat } from 'node:fs/promises';
import { type Run, readLastRun, readRuns } from './index-format.js';

const BLOCK_RUNS = 256;

/** Opens a file for one action. Opening a named pipe would otherwise wait for a writer. */
export async function withFile<T>(path: string, action: (file: FileHandle) => Promise<T>): Promise<T> {
  const file = await open(path, constants.O_RDONLY | constants.O_NONBLOCK);
  return action(file).finally(() => file.close());
}

/** Searches a worker's index without holding it in memory. An unreadable index counts as empty. */
export class LogIndexReader {
  count = 0;
  last: Run | null = null;
  private sizeBytes = 0;

  constructor(private readonly path: string) {}

  async refresh(): Promise<void> {
    try {
      const { size } = await stat(this.path);
      if (size === this.sizeBytes) return;
      const { count, last } = await withFile(this.path, (file) => readLastRun(file, size));
      [this.count, this.last, this.sizeBytes] = [count, last, size];
    } catch {
      [this.count, this.last, this.sizeBytes] = [0, null, 0];
    }
  }

  /** Returns the runs from the first that is `reached` to the first that is `enough`. Both tests must be monotonic. */
  async slice(reached: (run: Run) => boolean, enough: (run: Run) => boolean): Promise<Run[]> {
    const found: Run[] = [];
    await this.scan(reached, (run) => {
      found.push(run);
      return !enough(run);
    });
    return found;
  }

  async scan(reached: (run: Run) => boolean, visit: (run: Run) => boolean): Promise<void> {
    if (this.last === null || !reached(this.last)) return;
    await withFile(this.path, async (file) => {
      for (let first = await this.near(file, reached); first < this.count; first += BLOCK_RUNS) {
        const runs = await readRuns(file, first, Math.min(BLOCK_RUNS, this.count - first));
        if (!runs.filter(reached).every(visit)) return;
      }
    }).catch(() => undefined);
  }

  /** Gallops back from the end, where most reads are, and then bisects. */
  private async near(file: FileHandle, reached: (run: Run) => boolean): Promise<number> {
    let [low, high] = [0, this.count];
    for (let step = BLOCK_RUNS; high - low > BLOCK_RUNS; step *= 8) {
      const middle = Math.max(high - step, Math.floor((low + high) / 2));
      const [run] = await readRuns(file, middle, 1);
      if (run === undefined || reached(run)) high = middle;
      else low = middle;
    }
    return low;
  }
}
