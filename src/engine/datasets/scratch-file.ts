import { randomUUID } from 'node:crypto';
import { closeSync, openSync, unlinkSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { fileCause, UsageError } from '../util/errors.js';

/** A temporary file with no name, which vanishes with the process. The first write makes it. */
export class ScratchFile {
  fd: number | null = null;

  append(bytes: Buffer): void {
    try {
      if (this.fd === null) {
        const path = join(tmpdir(), `benchtop-rows-${randomUUID()}`);
        this.fd = openSync(path, 'wx+', 0o600);
        unlinkSync(path);
      }
      writeFileSync(this.fd, bytes);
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
