import type { Subsample } from './messages.js';
import { type ChildOptions, SamplerChild } from './sampler-process.js';

/** A second process, which never touches the driver. It reads the host for as long as the first one cannot. */
export class HostFallbackSampler {
  private child: SamplerChild | null = null;
  private leaving: Promise<unknown> = Promise.resolve();

  constructor(private readonly onSubsample: (subsample: Subsample) => void) {}

  get isOn(): boolean {
    return this.child !== null;
  }

  start({ settings, limits }: Pick<ChildOptions, 'settings' | 'limits'>): void {
    if (this.child !== null) return;
    const child: SamplerChild = new SamplerChild({
      settings: { ...settings, setAside: ['driver'] },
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
