import { LogFile } from '../../logs/writer.js';
import type { OutputPiece } from '../../processes/messages.js';
import { nowMs } from '../../util/clock.js';

/** All nodes together may send this much, which leaves the channels and the engine free for controls. */
const BYTES_PER_MS = 4000;
/** The rate above already bounds what a slow disk is given. */
const NOT_PAUSABLE = { pause: (): void => undefined, resume: (): void => undefined };

export interface RemoteLog {
  /** Calls `onTaken` when the node may send more. */
  write(pieces: OutputPiece[], onTaken: () => void): void;
  close(): Promise<void>;
}

/** Writes the output of the nodes' processes into the session's folder. The ranks of one worker share a file. */
export class RemoteLogs {
  private readonly files = new Map<string, { file: LogFile; writers: number; lastHost: string | null }>();
  private freeAtMs = 0;

  open(path: string, host: string): RemoteLog {
    const entry = this.files.get(path) ?? { file: new LogFile(path), writers: 0, lastHost: null };
    this.files.set(path, entry);
    entry.writers++;
    return {
      write: (pieces, onTaken) => {
        if (entry.lastHost === null ? entry.writers > 1 : entry.lastHost !== host) entry.file.note(`from ${host}:`);
        entry.lastHost = host;
        this.freeAtMs = Math.max(this.freeAtMs, nowMs());
        for (const { stream, base64 } of pieces) {
          const bytes = Buffer.from(base64, 'base64');
          if (stream === 'benchtop') entry.file.note(bytes.toString());
          else entry.file.write(bytes, stream, NOT_PAUSABLE);
          this.freeAtMs += bytes.length / BYTES_PER_MS;
        }
        setTimeout(onTaken, this.freeAtMs - nowMs());
      },
      close: async () => {
        if (--entry.writers > 0) return;
        this.files.delete(path);
        await entry.file.close();
      },
    };
  }
}
