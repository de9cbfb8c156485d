import type { Control } from '../../engine/protocol/control.js';
import type { Notice } from './view.js';

const UNDER_WAY: Record<Control['verb'], string> = {
  pause: 'pausing',
  resume: 'resuming',
  hold: 'holding',
  stop: 'stopping',
  kill: 'killing',
  restart: 'restarting',
  'cancel-sample': 'cancelling',
  'retry-sample': 'queueing',
  load: 'changing the load of',
  skip: 'skipping a step of',
  cancel: 'cancelling',
};
const SHOWN_MS = { done: 5000, refused: 5000, failed: 15_000 } as const;

/** The status line above the footer shows the latest result for a while, or else the latest pending control. */
export class Notices {
  private readonly pending = new Set<Notice>();
  private outcome: { notice: Notice; untilMs: number } | null = null;

  get current(): Notice | null {
    if (this.outcome !== null && performance.now() < this.outcome.untilMs) return this.outcome.notice;
    return [...this.pending].at(-1) ?? null;
  }

  /** Shows a control as pending until the returned function is called. */
  begin(control: Control, noun: string): () => void {
    const subject =
      'sample' in control ? `${noun} ${control.sample}` : ('worker' in control && control.worker) || 'the session';
    const notice: Notice = { tone: 'pending', text: `${UNDER_WAY[control.verb]} ${subject}…` };
    this.pending.add(notice);
    this.outcome = null;
    return () => this.pending.delete(notice);
  }

  /** Clears the reason why a key could not act, once another key has acted. */
  dropRefusal(): void {
    if (this.outcome?.notice.tone === 'refused') this.outcome = null;
  }

  show(tone: keyof typeof SHOWN_MS, text: string): void {
    this.outcome = { notice: { tone, text }, untilMs: performance.now() + SHOWN_MS[tone] };
  }
}
