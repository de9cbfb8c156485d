import { type ChildProcess, spawn } from 'node:child_process';
import type { ServerLoad } from '../../protocol/metrics.js';
import { messageOf } from '../../util/errors.js';
import { entryPoint } from '../../util/package-files.js';
import { oneLine } from '../../util/text.js';
import { FINISH, type IterationCounts, type WriterMessage, type WriterSettings } from './messages.js';

const WATCH_TICK_MS = 500;
const SILENCE_LIMIT_MS = 20_000;

export interface WriterListener {
  onLoad?(sender: string | null, load: ServerLoad): void;
  /** `cause` is a clause, such as "cannot write x.jsonl: the disk is full". */
  onError?(cause: string): void;
}

/** One life of the writer's process. */
export class WriterChild {
  counts: IterationCounts = { written: 0, malformed: 0 };
  /** Resolves with `null` once the sockets are bound, or with the reason why they never will be. */
  readonly started: Promise<string | null>;
  /** Resolves with `null` after an orderly end, or else with the reason. */
  readonly ended: Promise<string | null>;
  private readonly child: ChildProcess;
  private settle: (failure: string | null) => void = () => undefined;
  private silenceMs = 0;

  constructor(settings: WriterSettings, listener: WriterListener) {
    // In a session of its own, so that a signal to the owner's process group does not cut the file short.
    this.child = spawn(process.execPath, [entryPoint('iterations'), JSON.stringify(settings)], {
      stdio: ['ignore', 'ignore', 'pipe', 'ipc'],
      detached: true,
    });
    let ready = false;
    let refusal: string | undefined;
    let errorOutput = '';
    this.child.stderr?.on('data', (chunk: Buffer) => {
      errorOutput = (errorOutput + chunk.toString()).slice(-4096);
    });
    this.ended = new Promise((resolve) => {
      this.settle = resolve;
    });
    this.child.on('error', (error) => this.settle(`the iteration writer cannot start: ${messageOf(error)}`));
    this.child.on('close', (code, signal) => {
      const thrown = /^\w*Error\b.*/m.exec(errorOutput)?.[0];
      const cause = signal ?? (thrown ? oneLine(thrown, 120) : `exit code ${code}`);
      this.settle(ready && code === 0 ? null : (refusal ?? `the iteration writer crashed (${cause})`));
    });
    const bound = new Promise<null>((resolve) => {
      this.child.on('message', (message: WriterMessage) => {
        this.silenceMs = 0;
        if (message.type === 'ready') {
          ready = true;
          resolve(null);
        } else if (message.type === 'progress') {
          this.counts = message.counts;
          for (const [sender, load] of message.loads) listener.onLoad?.(sender, load);
        } else if (ready) listener.onError?.(message.cause);
        else refusal = message.cause;
      });
    });
    this.started = this.watched(Promise.race([bound, this.ended]));
  }

  async finish(): Promise<void> {
    await this.started;
    // A channel that has closed means that the process is ending anyway.
    if (this.child.connected) this.child.send(FINISH, () => undefined);
    await this.watched(this.ended);
  }

  /** Counts ticks rather than reading a clock, so that time for which this process was frozen is not a hang. */
  private watched<T>(awaited: Promise<T>): Promise<T> {
    this.silenceMs = 0;
    const watchdog = setInterval(() => {
      this.silenceMs += WATCH_TICK_MS;
      if (this.silenceMs >= SILENCE_LIMIT_MS) this.abandon();
    }, WATCH_TICK_MS);
    return awaited.finally(() => clearInterval(watchdog));
  }

  /** A process that is stuck on a disk dies when that call returns. It must not keep this one alive meanwhile. */
  private abandon(): void {
    this.child.kill('SIGKILL');
    this.child.stderr?.destroy();
    this.child.channel?.unref();
    this.child.unref();
    this.settle('the iteration writer did not answer');
  }
}
