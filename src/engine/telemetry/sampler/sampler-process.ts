import { HelperProcess } from '../../processes/helper-process.js';
import { within } from '../../util/deadline.js';
import { openLastCallFile, takeLastCall } from './last-call.js';
import {
  type ChildMessage,
  type ChildSettings,
  type DriverPart,
  type ParentMessage,
  pollIntervalMs,
  type Subsample,
} from './messages.js';

const FINISH_WAIT_MS = 1000;

export interface ChildOptions {
  settings: Omit<ChildSettings, 'recordsLastCall'>;
  /** The limits cover starting the process, starting the driver, waking a GPU and a late subsample. */
  limits: { startMs: number; driverMs(): number; wakeMs: number; hangMs: number };
  onMessage(message: ChildMessage): void;
  onFailure(failure: SamplerFailure): void;
}

export type SamplerFailure = { hung: boolean; reason: string; culprit: DriverPart | null };

/** Represents one run of the sampler process, which does not keep this process alive. */
export class SamplerProcess {
  readonly helper: HelperProcess<ParentMessage, ChildMessage>;
  private isSampling = false;
  private idle: boolean;

  constructor({ settings, limits, onMessage, onFailure }: ChildOptions) {
    const lastCallFd = openLastCallFile();
    this.idle = settings.idle;
    const reportIntervalMs = (): number =>
      pollIntervalMs(settings, this.idle) * (settings.batched ? settings.subsamples : 1);
    let limitMs = limits.startMs;
    this.helper = new HelperProcess('sampler', {
      // The sampler works for a millisecond at a time, so a JIT and a large young heap would only cost memory.
      nodeFlags: ['--jitless', '--max-semi-space-size=1', '--v8-pool-size=1'],
      args: [JSON.stringify({ ...settings, recordsLastCall: lastCallFd !== null })],
      detached: false,
      fd3: lastCallFd,
      silenceLimitMs: () => limitMs,
      reportIntervalMs,
      onEvent: (message) => {
        this.isSampling ||= message.type === 'subsample';
        if (message.type === 'subsample') limitMs = reportIntervalMs() + limits.hangMs;
        else if (message.type === 'waking') limitMs = message.part === 'driver' ? limits.driverMs() : limits.wakeMs;
        else limitMs = limits.startMs;
        onMessage(message);
      },
    });
    this.helper.keepAlive(false);
    void this.helper.ended.then(({ kind, cause }) => {
      const hung = kind === 'killed';
      const reason = hung ? 'the GPU driver is not answering' : `the GPU sampler crashed (${cause})`;
      onFailure({ hung, reason, culprit: lastCallFd === null ? null : takeLastCall(lastCallFd) });
    });
  }

  setIdle(idle: boolean): void {
    this.idle = idle;
    this.helper.send({ type: 'idle', idle });
  }

  async close(): Promise<void> {
    if (this.isSampling) {
      this.helper.send({ type: 'finish' });
      await within(FINISH_WAIT_MS, this.helper.ended);
    }
    await this.helper.kill();
  }
}

/** Reads the host from a second process, which never calls the driver, while the first process cannot. */
export class HostFallbackSampler {
  private child: SamplerProcess | null = null;
  private leaving: Promise<unknown> = Promise.resolve();

  constructor(private readonly onSubsample: (subsample: Subsample) => void) {}

  get isOn(): boolean {
    return this.child !== null;
  }

  start({ settings, limits }: Pick<ChildOptions, 'settings' | 'limits'>): void {
    if (this.child !== null) return;
    const child: SamplerProcess = new SamplerProcess({
      settings: { ...settings, quarantined: ['driver'] },
      limits,
      onMessage: (message) => {
        if (this.child === child && message.type === 'subsample') this.onSubsample(message);
      },
      onFailure: () => {
        if (this.child === child) this.child = null;
      },
    });
    this.child = child;
  }

  /** Nothing is delivered after this call. It resolves once the process has gone. */
  stop(): Promise<unknown> {
    const { child } = this;
    this.child = null;
    if (child !== null) this.leaving = Promise.all([this.leaving, child.close()]);
    return this.leaving;
  }
}
