import { rmSync } from 'node:fs';
import { resolve } from 'node:path';
import { BenchtopError } from '../../util/errors.js';
import type { IterationCounts, SocketSpec, WriterSettings } from './messages.js';
import { type WriterListener, WriterProcess } from './writer-process.js';

const MAX_RESTARTS = 3;

interface IterationWriterOptions extends WriterListener {
  file: string;
  socketPath: string;
  senders?: string[];
  /** This runtime folder is removed if this process dies without closing the writer. */
  ownFolder?: string;
}

export interface IterationWriter {
  readonly address: string;
  /** Each of `senders` has its own address. Any other name gets the shared `address`. */
  addressOf(sender: string | null): string;
  /** Writes what has been sent, and removes the sockets. It never rejects. The counts are of this writer alone. */
  close(): Promise<IterationCounts>;
}

/** Starts the process that writes iteration records to a file. Only that process loads ZeroMQ. */
export async function openIterationWriter(options: IterationWriterOptions): Promise<IterationWriter> {
  const common: SocketSpec = { sender: null, path: resolve(options.socketPath) };
  const own = (options.senders ?? []).map((sender, index) => ({ sender, path: `${common.path}.${index}` }));
  const settings: WriterSettings = {
    file: resolve(options.file),
    sockets: [common, ...own],
    ownFolder: options.ownFolder ?? null,
  };
  let child = new WriterProcess(settings, options);
  const failure = await child.started;
  if (failure !== null)
    throw new BenchtopError(
      `The iteration log cannot be opened: ${failure}.\nFix that, or run without the iteration log.`,
    );

  const counts: IterationCounts = { written: 0, malformed: 0 };
  let closing = false;
  // A sender that nobody reads may block, so a writer that has gone is replaced. Senders reconnect by themselves.
  const supervise = async (): Promise<IterationCounts> => {
    for (let restarts = 0; ; restarts++) {
      const cause = await child.ended;
      counts.written += child.counts.written;
      counts.malformed += child.counts.malformed;
      if (cause !== null || !closing) options.onError?.(cause ?? 'the iteration writer was stopped by a signal');
      if (closing || restarts === MAX_RESTARTS) break;
      child = new WriterProcess(settings, options);
    }
    for (const { path } of settings.sockets) rmSync(path, { force: true });
    return counts;
  };
  const finished = supervise();

  return {
    address: `ipc://${common.path}`,
    addressOf: (name) => `ipc://${(own.find(({ sender }) => sender === name) ?? common).path}`,
    close: () => {
      if (!closing) void child.finish();
      closing = true;
      return finished;
    },
  };
}
