import { closeSync, openSync } from 'node:fs';
import type { Socket } from 'node:net';
import { execa, type Options, type ResultPromise } from 'execa';
import { within } from '../util/deadline.js';
import { codeOf } from '../util/errors.js';
import { type EntryPoint, entryPoint } from '../util/package-files.js';
import { oneLine } from '../util/text.js';

const TICK_MS = 250;
const LONGEST_TICK_MS = 1250;
const PING_AFTER_MS = 1000;
const WAKE_AFTER_MS = 1500;
const KEPT_STDERR_LENGTH = 16_384;
const FDS_TO_SPAWN = 8;

interface HelperOptions<Request, Event> {
  nodeFlags?: string[];
  args?: string[];
  env?: NodeJS.ProcessEnv;
  /** A detached helper does not get the signals that go to its owner's process group, such as Ctrl-C. */
  detached: boolean;
  fd3?: number | null;
  /** A quiet helper is sent this request. If it stays quiet, it gets SIGCONT in case it was stopped. */
  ping?: Request;
  silenceLimitMs(): number;
  /** If the helper reports this often by itself, the watchdog wakes the owner only when a report is late. */
  reportIntervalMs?(): number;
  onEvent(event: Event): void;
}

export interface HelperExit {
  /** `killed` means that the watchdog or the owner killed the helper. */
  kind: 'finished' | 'crashed' | 'unstarted' | 'killed';
  cause: string;
  stderr: string;
  silenceMs: number;
}

/** Runs one of benchtop's own entry points as a child process, with a message channel and a watchdog. */
export class HelperProcess<Request extends object, Event> {
  /** Resolves when the helper has exited, or at once when it is killed. No event follows. */
  readonly ended: Promise<HelperExit>;
  /** Resolves when the process is gone. One that is stuck in the kernel outlives SIGKILL until that call returns. */
  readonly gone: Promise<void>;
  private readonly child: ResultPromise | null = null;
  private watchdog: NodeJS.Timeout | undefined;
  private resolveEnded: ((exit: HelperExit) => void) | null = null;
  private silenceMs = 0;
  private stderr = '';

  constructor(
    entry: EntryPoint,
    private readonly options: HelperOptions<Request, Event>,
  ) {
    const { nodeFlags = [], args = [], env, detached, fd3 } = options;
    this.ended = new Promise((resolve) => {
      this.resolveEnded = resolve;
    });
    this.checkIn(TICK_MS);
    try {
      checkFreeDescriptors();
    } catch (error) {
      this.gone = Promise.resolve(this.end('unstarted', String(codeOf(error))));
      return;
    }
    const child = execa<Options>(process.execPath, [...nodeFlags, entryPoint(entry), ...args], {
      // execa's types allow only a few numbers as descriptors.
      stdio: ['ignore', 'ignore', 'pipe', (fd3 as 3 | null) ?? 'ignore'],
      ipc: true,
      serialization: 'json',
      env,
      extendEnv: env === undefined,
      detached,
      // Every helper ends by itself when its owner dies, so execa's signal handlers are not needed.
      cleanup: false,
      buffer: false,
      reject: false,
    });
    this.child = child;
    child.on('message', (event) => {
      this.resetWatchdog();
      if (this.resolveEnded !== null) options.onEvent(event as Event);
    });
    child.stderr?.on('data', (chunk: Buffer) => {
      this.stderr = (this.stderr + chunk).slice(-KEPT_STDERR_LENGTH);
    });
    this.gone = child.then(({ signal, exitCode, code }) => {
      const thrown = /^\[?(\w*Error\b.*)/m.exec(this.stderr)?.[1];
      const cause = signal ?? code ?? (thrown ? oneLine(thrown, 200) : `exit code ${exitCode}`);
      this.end(child.pid === undefined ? 'unstarted' : exitCode === 0 ? 'finished' : 'crashed', cause);
    });
  }

  get pid(): number | undefined {
    return this.child?.pid;
  }

  get isConnected(): boolean {
    return this.resolveEnded !== null && this.child?.connected === true;
  }

  /** A failed send is ignored, because `ended` then reports why the channel closed. */
  send(request: Request): void {
    if (this.isConnected) this.child?.send(request, () => undefined);
  }

  resetWatchdog(): void {
    const reportIntervalMs = this.options.reportIntervalMs?.();
    this.silenceMs = 0;
    if (reportIntervalMs !== undefined) this.checkIn(Math.min(reportIntervalMs + TICK_MS, LONGEST_TICK_MS));
  }

  keepAlive(wanted: boolean): void {
    const method = wanted && this.resolveEnded !== null ? 'ref' : 'unref';
    for (const handle of [this.child, this.child?.channel, this.child?.stderr as Socket | null]) handle?.[method]?.();
  }

  async kill(waitMs = 1000): Promise<void> {
    this.end('killed', 'SIGKILL');
    await within(waitMs, this.gone);
  }

  private checkIn(tickMs: number): void {
    clearTimeout(this.watchdog);
    if (this.resolveEnded !== null) this.watchdog = setTimeout(() => this.check(tickMs), tickMs).unref();
  }

  /** The watchdog counts ticks instead of reading a clock, so time for which the owner was frozen is not silence. */
  private check(tickMs: number): void {
    const { ping } = this.options;
    if (this.silenceMs >= this.options.silenceLimitMs()) this.end('killed', 'SIGKILL');
    else if (ping && this.silenceMs === PING_AFTER_MS) this.send(ping);
    else if (ping && this.silenceMs >= WAKE_AFTER_MS) this.child?.kill('SIGCONT');
    // The first tick can come at once, so it is counted only after the check.
    this.silenceMs += tickMs;
    this.checkIn(TICK_MS);
  }

  private end(kind: HelperExit['kind'], cause: string): void {
    if (this.resolveEnded === null) return;
    if (kind === 'killed' && this.pid !== undefined) this.child?.kill('SIGKILL');
    this.resolveEnded({ kind, cause, stderr: this.stderr, silenceMs: this.silenceMs });
    this.resolveEnded = null;
    clearTimeout(this.watchdog);
    this.keepAlive(false);
  }
}

/** Throws EMFILE or ENFILE ahead of execa, which would turn either into an uncaught exception. */
function checkFreeDescriptors(): void {
  const fds: number[] = [];
  try {
    while (fds.length < FDS_TO_SPAWN) fds.push(openSync('/dev/null', 'r'));
  } finally {
    for (const fd of fds) closeSync(fd);
  }
}
