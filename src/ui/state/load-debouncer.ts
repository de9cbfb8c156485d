import type { LoadKnob } from '../../engine/protocol/load.js';

/** The delay is longer than a keyboard's delay before it repeats a held key. */
const SETTLE_MS = 700;

/** A load that the keys have chosen. */
export interface WantedLoad {
  knob: LoadKnob;
  value: number;
  /** The step of the sweep that it is meant for. */
  step: number | undefined;
}

/** Merges quick presses of `+` and `-` into one control, because each change of load starts a stage. */
export class LoadDebouncer {
  /** Set from the first press until the snapshot shows what came of it. */
  wanted: WantedLoad | null = null;
  private timer: NodeJS.Timeout | null = null;

  constructor(private readonly send: (load: WantedLoad) => Promise<void>) {}

  /** A load has been chosen and not yet sent. */
  get turning(): boolean {
    return this.timer !== null;
  }

  turn(load: WantedLoad): void {
    this.stop();
    this.wanted = load;
    this.timer = setTimeout(() => void this.flush(), SETTLE_MS);
  }

  async flush(): Promise<void> {
    const { wanted } = this;
    this.stop();
    if (wanted !== null) await this.send(wanted);
    if (this.wanted === wanted) this.wanted = null;
  }

  stop(): void {
    if (this.timer !== null) clearTimeout(this.timer);
    this.timer = null;
  }
}

/** Such as "concurrency 16" or "rate 1.5/s". */
export function wantedWords({ knob, value }: Omit<WantedLoad, 'step'>): string {
  return `${knob} ${value}${knob === 'rate' ? '/s' : ''}`;
}
