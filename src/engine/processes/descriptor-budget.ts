import { readdirSync } from 'node:fs';
import { openFileLimit } from '../util/system-files.js';
import type { Exit, SpawnSpec } from './messages.js';

/** These descriptors stay free for /proc, for the write ends of new pipes, and for Node. */
const SPARE = 12;

const limit = openFileLimit();

export const MAX_OPEN_INDEXES = Math.floor(limit / 16);

/** Rations the guardian's file descriptors. Without a free one, it could not find or end its processes. */
export class DescriptorBudget {
  private free = limit - readdirSync('/proc/self/fd').length - MAX_OPEN_INDEXES - SPARE;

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

/** A tree needs two pipes, and its log. */
function neededBy({ log }: SpawnSpec): number {
  return log === null ? 2 : 3;
}
