import { randomBytes } from 'node:crypto';
import { rmSync, statSync, truncateSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { FILES } from '../protocol/session-folder.js';

const RESERVE_BYTES = 1024 * 1024;
const LAST_BYTES = 256 * 1024;

/** Room in a session's folder that is given back when the disk fills up, so that the end can still be written. */
export class DiskReserve {
  private readonly path: string;

  constructor(folder: string) {
    this.path = join(folder, FILES.reserve);
  }

  /** The reserve is held until the session has ended, so a folder that has one may need cleaning up. */
  take(): void {
    writeFileSync(this.path, randomBytes(RESERVE_BYTES));
  }

  /** Logs and the report may use up what is given back, so a part is kept for the session's last state. */
  release(how: 'most' | 'all'): void {
    try {
      if (how === 'all') rmSync(this.path, { force: true });
      else truncateSync(this.path, Math.min(statSync(this.path).size, LAST_BYTES));
    } catch {
      // The folder cannot be written to, which the caller's next write reports.
    }
  }
}
