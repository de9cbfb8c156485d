import type { Subsample } from './messages.js';
import { type ChildOptions, SamplerProcess } from './sampler-process.js';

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
