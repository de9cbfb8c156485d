import type { TimeSpan } from '../metrics/timeline.js';
import type { TimedEvent } from '../protocol/events.js';
import { type Load, settingOf } from '../protocol/load.js';

/** Tracks which stage was being measured at any time of a session. */
export class StageTimeline {
  private readonly changes: { atMs: number; stage: number | null }[] = [];
  private counting = false;
  /** The stage that began last, unless its run has ended. */
  current: number | null = null;

  add({ atMs, event }: TimedEvent): void {
    if (event.type === 'stage') this.current = event.stage;
    else if (event.type === 'clock') this.counting = event.state === 'counting';
    else if (event.type === 'opened' || event.type === 'ended' || event.type === 'config-ended') {
      this.current = null;
      this.counting = false;
    } else return;
    this.changes.push({ atMs, stage: this.counting ? this.current : null });
  }

  /** Returns `null` outside the measured time. */
  stageAt(atMs: number): number | null {
    return this.changes.findLast((change) => change.atMs <= atMs)?.stage ?? null;
  }

  measuredMs({ fromMs, toMs }: TimeSpan): number {
    return this.changes.reduce((sum, { atMs, stage }, index) => {
      const untilMs = Math.min(toMs, this.changes[index + 1]?.atMs ?? toMs);
      return stage === null ? sum : sum + Math.max(0, untilMs - Math.max(fromMs, atMs));
    }, 0);
  }
}

/** A `continue` splits a step into two stages. They are one measurement, so they get the same key. */
export function partOf(stage: { step: number; load: Load; config?: number }): string {
  return `${stage.step} ${settingOf(stage)}`;
}

export function groupedBy<Item>(items: Item[], keyOf: (item: Item) => string): Item[][] {
  const groups = new Map<string, Item[]>();
  for (const item of items) groups.set(keyOf(item), [...(groups.get(keyOf(item)) ?? []), item]);
  return [...groups.values()];
}
