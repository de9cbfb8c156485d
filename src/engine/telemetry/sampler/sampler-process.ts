import type { Socket } from 'node:net';
import { execa, type Options, type ResultPromise } from 'execa';
import { entryPoint } from '../../util/package-files.js';
import { oneLine } from '../../util/text.js';
import { closeTrail, openLastCallFile } from './last-call.js';
import type { ChildMessage, ChildSettings, DriverPart, ParentMessage } from './messages.js';

const WATCH_TICK_MS = 250;
const FINISH_WAIT_MS = 1000;
const KILL_WAIT_MS = 1000;
export const HUNG = 'the GPU driver is not answering';

/** The child works for a millisecond at a time: a compiler and a large young heap would only cost memory. */
const LEAN_FLAGS = ['--jitless', '--max-semi-space-size=1', '--v8-pool-size=1'];

export interface ChildOptions {
  settings: Omit<ChildSettings, 'withTrail'>;
  /** How long starting the process, starting the driver and waking a card may take, and how late a subsample may be. */
  limits: { startMs: number; driverMs(): number; wakeMs: number; hangMs: number };
  onMessage(message: ChildMessage): void;
  /** Called once, when it hangs or ends. A process that is stuck in the kernel can outlast this by any time. */
  onSilent(reason: string, culprit: DriverPart | null): void;
}

/** One life of the sampler's process, under a watchdog. It does not keep this process alive. */
export class SamplerChild {
  /** Resolves once the process has gone. */
  readonly ended: Promise<void>;
  private readonly subprocess: ResultPromise;
  private readonly watchdog: NodeJS.Timeout;
  private readonly trail = openLastCallFile();
  private state: 'starting' | 'sampling' | 'silent' = 'starting';
  private patienceLeftMs: number;
  private errorOutput = '';

  constructor(private readonly options: ChildOptions) {
    this.patienceLeftMs = options.limits.startMs;
    // Messages have their own channel, since some builds of NVML print to stdout. The child ends with its parent
    // by itself, so execa's signal handlers are not needed.
    const settings = { ...options.settings, withTrail: this.trail !== null };
    const argv = [...LEAN_FLAGS, entryPoint('sampler'), JSON.stringify(settings)];
    this.subprocess = execa<Options>(process.execPath, argv, {
      // execa's types allow only a few numbers as descriptors.
      stdio: ['ignore', 'ignore', 'pipe', (this.trail as 3 | null) ?? 'ignore'],
      ipc: true,
      serialization: 'json',
      buffer: false,
      cleanup: false,
      reject: false,
    });
    this.subprocess.on('message', (message) => this.receive(message as ChildMessage));
    this.subprocess.stderr?.on('data', (chunk: Buffer) => {
      this.errorOutput = (this.errorOutput + chunk.toString()).slice(-4096);
    });
    this.watchdog = setInterval(() => this.watch(), WATCH_TICK_MS).unref();
    this.subprocess.unref();
    this.subprocess.channel?.unref();
    (this.subprocess.stderr as Socket | null)?.unref?.();
    this.ended = this.subprocess.then(({ signal, exitCode, code }) => {
      const thrown = /^\w*Error\b.*/m.exec(this.errorOutput)?.[0];
      const cause = signal ?? code ?? (thrown ? oneLine(thrown, 120) : `exit code ${exitCode}`);
      this.fallSilent(`the GPU sampler crashed (${cause})`);
    });
  }

  /** Returns whether there is a process to hear it. */
  send(message: ParentMessage): boolean {
    if (this.state === 'silent' || !this.subprocess.connected) return false;
    // A channel that closes meanwhile means that the process is ending anyway.
    this.subprocess.send(message, () => {});
    return true;
  }

  /** Takes a last subsample if the driver answers, and ends the process either way. */
  async close(): Promise<void> {
    if (this.state === 'sampling' && this.send({ type: 'finish' }) && (await this.endsWithin(FINISH_WAIT_MS))) return;
    this.giveUp();
    // If it is stuck in the kernel, it dies when that call returns.
    await this.endsWithin(KILL_WAIT_MS);
  }

  private receive(message: ChildMessage): void {
    if (this.state === 'silent') return;
    const { limits, settings } = this.options;
    if (message.type === 'subsample') {
      this.state = 'sampling';
      this.patienceLeftMs = settings.subsampleIntervalMs + limits.hangMs;
    } else if (message.type === 'waking') {
      this.patienceLeftMs = message.part === 'driver' ? limits.driverMs() : limits.wakeMs;
    } else this.patienceLeftMs = limits.startMs;
    this.options.onMessage(message);
  }

  /** Counts ticks rather than reading a clock, so that time for which this process was frozen is not a hang. */
  private watch(): void {
    // The first tick can come at once, so it counts only after the check.
    if (this.patienceLeftMs <= 0) this.giveUp();
    this.patienceLeftMs -= WATCH_TICK_MS;
  }

  private giveUp(): void {
    // After a failed spawn there is no process to signal.
    if (this.subprocess.pid !== undefined) this.subprocess.kill('SIGKILL');
    this.fallSilent(HUNG);
  }

  private fallSilent(reason: string): void {
    if (this.state === 'silent') return;
    this.state = 'silent';
    clearInterval(this.watchdog);
    this.options.onSilent(reason, this.trail === null ? null : closeTrail(this.trail));
  }

  private endsWithin(limitMs: number): Promise<boolean> {
    return new Promise((resolve) => {
      const timer = setTimeout(resolve, limitMs, false);
      void this.ended.then(() => {
        clearTimeout(timer);
        resolve(true);
      });
    });
  }
}
