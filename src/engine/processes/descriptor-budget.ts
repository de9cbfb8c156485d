import { readdirSync } from 'node:fs';
import { openFileLimit } from '../util/system-files.js';
import type { Exit, SpawnSpec } from './messages.js';

/** Kept free for reading /proc, for the write ends of a new process's pipes, and for Node itself. */
const SPARE = 12;

const limit = openFileLimit();

/** How many log indexes may stay open between writes. */
export const MAX_OPEN_INDEXES = Math.floor(limit / 16);

/** Shares out the guardian's file descriptors. Without a free one it could not find its processes, nor end them. */
export class DescriptorBudget {
  private free = limit - readdirSync('/proc/self/fd').length - MAX_OPEN_INDEXES - SPARE;

  /** Sets aside what a tree needs. If that is not there, it returns how the tree has failed. */
  take(spec: SpawnSpec): Exit | null {
    if (this.free < neededBy(spec)) {
      const cause = `the limit of ${limit} open files is used up (EMFILE); raise it with ulimit -n, or run fewer at once`;
      return { kind: 'unstarted', cause, code: 'EMFILE' };
    }
    this.free -= neededBy(spec);
    return null;
  }

  release(spec: SpawnSpec): void {
    this.free += neededBy(spec);
  }
}

/** Two pipes and the log. */
function neededBy({ log }: SpawnSpec): number {
  return log === null ? 2 : 3;
}
