import type { ClientLoad, SecondStats } from '../protocol/events.js';
import type { Warning } from '../protocol/report.js';
import { nowMs } from '../util/clock.js';
import type { Worker } from '../workers/worker.js';
import { ClientMeter } from './client-meter.js';
import type { InFlightParts } from './in-flight-samples.js';

export const TICK_MS = 50;
const MAX_WARNINGS = 50;

/** What a session writes down about its own running. */
export class SessionWarnings {
  readonly warnings: Warning[] = [];
  readonly meter = new ClientMeter(TICK_MS);
  private aside = '';

  constructor(private readonly parts: Pick<InFlightParts, 'journal' | 'redact'>) {}

  warn({ code, message }: Warning): void {
    const warning = { code, message: this.parts.redact(message) };
    if (this.warnings.some((each) => each.message === warning.message)) return;
    if (this.warnings.push(warning) > MAX_WARNINGS) this.warnings.shift();
    this.parts.journal.event({ type: 'warning', warning });
  }

  pulse(second: Omit<SecondStats, keyof ClientLoad>): void {
    this.parts.journal.observe({ type: 'pulse', atMs: nowMs(), pulse: { ...second, ...this.meter.read() } });
  }

  /** Records any change in which workers are paused or held. */
  checkAside(workers: readonly Worker[]): void {
    const present = workers.filter(({ wanted }) => wanted);
    const ids = present.filter(({ paused, held }) => paused !== null || held !== null).map(({ id }) => id);
    const all = ids.length > 0 && ids.length === present.length;
    const aside = all ? 'all' : ids.join();
    if (aside !== this.aside) this.parts.journal.event({ type: 'set-aside', workers: ids, all });
    this.aside = aside;
  }
}
