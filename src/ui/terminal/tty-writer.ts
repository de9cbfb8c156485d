import { closeSync, constants, openSync, writeSync } from 'node:fs';
import { codeOf } from '../../engine/util/errors.js';

const RETRY_MS = 50;
const STDOUT = 1;

interface TtyWriterEvents {
  /** Called when the terminal has accepted all pending output. */
  onDrained(): void;
  onGone(): void;
}

/** Writes to the terminal without waiting for it. Node's own stdout blocks, and with it every key and signal. */
export class TtyWriter {
  private readonly fd = openWithoutWaiting();
  private unsent = Buffer.alloc(0);
  private retry: NodeJS.Timeout | undefined;

  constructor(private readonly events: TtyWriterEvents) {}

  get stalled(): boolean {
    return this.unsent.length > 0;
  }

  write(text: string): void {
    const { stalled } = this;
    this.unsent = Buffer.concat([this.unsent, Buffer.from(text)]);
    if (!stalled) this.send();
  }

  /** Forgets what has not been sent. */
  discard(): void {
    clearTimeout(this.retry);
    this.unsent = Buffer.alloc(0);
  }

  close(): void {
    this.discard();
    if (this.fd !== STDOUT) closeSync(this.fd);
  }

  private send(): void {
    try {
      while (this.stalled) this.unsent = this.unsent.subarray(writeSync(this.fd, this.unsent));
    } catch (error) {
      if (codeOf(error) === 'EAGAIN') this.retry = setTimeout(() => this.sendRest(), RETRY_MS);
      else {
        this.discard();
        this.retry = setTimeout(this.events.onGone);
      }
    }
  }

  private sendRest(): void {
    this.send();
    if (!this.stalled) this.events.onDrained();
  }
}

/** The terminal is reopened, because the shell shares stdout's flags. After `su` only the second path can be opened. */
function openWithoutWaiting(): number {
  for (const path of ['/proc/self/fd/1', '/dev/tty']) {
    try {
      return openSync(path, constants.O_WRONLY | constants.O_NOCTTY | constants.O_NONBLOCK);
    } catch {
      // The next way may work.
    }
  }
  return STDOUT;
}
