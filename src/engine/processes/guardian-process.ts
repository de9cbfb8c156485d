import type { ChildProcess } from 'node:child_process';
import type { Socket } from 'node:net';
import { execa } from 'execa';
import { formatDuration } from '../util/format.js';
import { entryPoint } from '../util/package-files.js';
import { oneLine } from '../util/text.js';
import type { GuardianExit } from './guardian.js';
import type { GuardianEvent, GuardianRequest } from './messages.js';
import { type Identity, readStartTicks } from './proc.js';

/** With these, a flood of output costs the guardian half the memory. */
const LEAN_HEAP = ['--max-semi-space-size=4', '--expose-gc'];
const PING_MS = 500;
/** After this much silence the guardian gets SIGCONT, in case it was stopped. */
const WAKE_MS = 1500;
/** A process that is stuck in the kernel survives SIGKILL until that call returns. It is not waited for. */
const DEATH_WAIT_MS = 2000;
const KEPT_STDERR_LENGTH = 16_384;

export interface GuardianListener {
  notice(notice: Exclude<GuardianEvent, { event: 'pong' }>): void;
  /** How long the guardian may be silent at present before it is killed. */
  silenceLimitMs(): number;
}

/** The guardian's process, as its owner sees it. It is woken if it was stopped, and killed if it stays silent. */
export class GuardianChild {
  /** `null` if it could not be started. */
  readonly identity: Identity | null;
  readonly exited: Promise<GuardianExit>;
  private readonly child: Pick<ChildProcess, 'channel' | 'connected' | 'kill' | 'ref' | 'send' | 'unref'>;
  private readonly watchdog = setInterval(() => this.check(), PING_MS).unref();
  private silenceMs = 0;
  private killedAtSilenceMs: number | null = null;
  private trace = '';
  private settle: (cause: string) => void = () => undefined;

  constructor(
    args: string[],
    private readonly listener: GuardianListener,
  ) {
    // In a session of its own, so that a signal to the owner's process group does not take both.
    const child = execa(process.execPath, [...LEAN_HEAP, entryPoint('guardian'), ...args], {
      ipc: true,
      serialization: 'json',
      detached: true,
      cleanup: false,
      reject: false,
      buffer: false,
      stdio: ['ignore', 'ignore', 'pipe'],
    });
    this.child = child;
    this.identity = child.pid === undefined ? null : { pid: child.pid, startTicks: readStartTicks(child.pid) ?? 0 };
    child.on('message', (message) => {
      const notice = message as GuardianEvent;
      if (this.killedAtSilenceMs === null) this.silenceMs = 0;
      if (notice.event !== 'pong') listener.notice(notice);
    });
    child.stderr.on('data', (chunk: Buffer) => {
      this.trace = (this.trace + chunk).slice(-KEPT_STDERR_LENGTH);
    });
    (child.stderr as Partial<Socket>).unref?.();
    this.exited = new Promise<string>((resolve) => {
      this.settle = resolve;
      child.once('exit', (code, signal) => setImmediate(resolve, signal ?? `exit code ${code}`));
      child.once('error', (error) => resolve(error.message));
    }).then((cause) => this.describe(cause));
  }

  send(order: GuardianRequest): void {
    if (this.child.connected) this.child.send(order, () => undefined);
  }

  keepAlive(wanted: boolean): void {
    for (const handle of [this.child, this.child.channel]) handle?.[wanted ? 'ref' : 'unref']();
  }

  /** Counts ticks rather than reading a clock, so that time for which this process was frozen is not silence. */
  private check(): void {
    if (this.silenceMs === 0) this.send({ op: 'ping' });
    this.silenceMs += PING_MS;
    if (this.killedAtSilenceMs !== null) {
      if (this.silenceMs - this.killedAtSilenceMs >= DEATH_WAIT_MS) this.settle('SIGKILL');
    } else if (this.silenceMs >= this.listener.silenceLimitMs()) {
      this.killedAtSilenceMs = this.silenceMs;
      this.child.kill('SIGKILL');
    } else if (this.silenceMs >= WAKE_MS) this.child.kill('SIGCONT');
  }

  private describe(exit: string): GuardianExit {
    clearInterval(this.watchdog);
    this.keepAlive(false);
    const { trace, killedAtSilenceMs } = this;
    if (killedAtSilenceMs !== null)
      return { cause: `killed after no answer for ${formatDuration(killedAtSilenceMs)}`, trace };
    const thrown = /^\[?(\w*Error\b.*)/m.exec(trace)?.[1];
    return { cause: thrown === undefined ? exit : oneLine(thrown, 200), trace };
  }
}
