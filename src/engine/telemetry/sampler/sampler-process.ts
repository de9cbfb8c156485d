import { HelperProcess } from '../../processes/helper-process.js';
import { within } from '../../util/deadline.js';
import { openLastCallFile, takeLastCall } from './last-call.js';
import {
  type ChildMessage,
  type ChildSettings,
  type DriverPart,
  type ParentMessage,
  pollIntervalMs,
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
