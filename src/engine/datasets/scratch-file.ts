import { randomUUID } from 'node:crypto';
import { closeSync, openSync, unlinkSync, writeFile } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { promisify } from 'node:util';
import { fileCause, UsageError } from '../util/errors.js';

/** An unlinked temporary file, which disappears with the process. The first write creates it. */
export class ScratchFile {
  fd: number | null = null;

  async append(bytes: Buffer): Promise<void> {
    try {
      if (this.fd === null) {
        const path = join(tmpdir(), `benchtop-rows-${randomUUID()}`);
        this.fd = openSync(path, 'wx+', 0o600);
        unlinkSync(path);
      }
      await promisify(writeFile)(this.fd, bytes);
    } catch (error) {
      throw new UsageError(
        `Cannot keep a copy of the dataset in ${tmpdir()}: ${fileCause(error)}.\nSet TMPDIR to a folder with room.`,
      );
    }
  }

  close(): void {
    if (this.fd !== null) closeSync(this.fd);
    this.fd = null;
  }
}
