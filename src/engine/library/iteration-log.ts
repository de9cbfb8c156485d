import { join } from 'node:path';
import { openIterationWriter } from '../telemetry/iterations/writer.js';
import { BenchtopError, UsageError } from '../util/errors.js';
import { makeRuntimeDir, removeRuntimeDir } from '../util/runtime-dir.js';
import { warnOfUnknownOptions } from './unknown-options.js';

export interface IterationLog {
  /** ZeroMQ PUSH sockets connect here, and send one JSON object per frame. */
  readonly address: string;
  /** Writes what has been sent, and removes the socket. Rejects if records were lost, as on a full disk. */
  close(): Promise<{ written: number; malformed: number }>;
}

/** Starts a process that appends each iteration record that it is sent to `file`, as a line of JSON. */
export async function openIterationLog(options: { file: string }): Promise<IterationLog> {
  const file: unknown = options?.file;
  if (typeof file !== 'string' || file === '')
    throw new UsageError("The iteration log has no file.\nName one: openIterationLog({ file: 'iterations.jsonl' })");
  warnOfUnknownOptions('openIterationLog', options, ['file']);
  const folder = makeRuntimeDir();
  let failure: string | undefined;
  const writer = await openIterationWriter({
    file,
    socketPath: join(folder, 'iterations'),
    ownFolder: folder,
    onError: (cause) => {
      failure ??= cause;
    },
  }).catch((error: unknown) => {
    removeRuntimeDir(folder);
    throw error;
  });

  return {
    address: writer.address,
    async close() {
      const counts = await writer.close();
      removeRuntimeDir(folder);
      if (failure === undefined) return counts;
      throw new BenchtopError(
        `The iteration log may lack records: ${failure}.\nThose that were written are in ${file}.`,
      );
    },
  };
}
