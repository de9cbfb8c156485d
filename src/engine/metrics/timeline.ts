import type { ClockState, TimedEvent } from '../protocol/events.js';

export interface TimeSpan {
  fromMs: number;
  toMs: number;
}

export interface Measured {
  durationMs: number;
  pausedMs: number;
}

/** Knows, from the recorded changes of the session's clock, which time counts. */
export class Timeline {
  private readonly stops: (TimeSpan & { state: ClockState })[] = [];

  constructor(events: readonly TimedEvent[]) {
    let open: (TimeSpan & { state: ClockState }) | null = null;
    for (const { atMs, event } of events) {
      if (event.type !== 'clock') continue;
      if (open !== null) open.toMs = atMs;
      open = event.state === 'counting' ? null : { fromMs: atMs, toMs: Number.POSITIVE_INFINITY, state: event.state };
      if (open !== null) this.stops.push(open);
    }
  }

  measure({ fromMs, toMs }: TimeSpan): Measured {
    const measured = { durationMs: toMs - fromMs, pausedMs: 0 };
    for (const stop of this.stops) {
      const overlapMs = Math.max(0, Math.min(toMs, stop.toMs) - Math.max(fromMs, stop.fromMs));
      measured.durationMs -= overlapMs;
      if (stop.state === 'paused') measured.pausedMs += overlapMs;
    }
    return measured;
  }

  /** Stages overlap after a change of the load, and such time counts once. */
  measureAll(spans: Iterable<TimeSpan>): Measured {
    const parts = united(spans).map((span) => this.measure(span));
    return {
      durationMs: parts.reduce((sum, part) => sum + part.durationMs, 0),
      pausedMs: parts.reduce((sum, part) => sum + part.pausedMs, 0),
    };
  }

  /** Returns how much of a span is measured time within the stages, which must not overlap. */
  measuredWithin(stages: Iterable<TimeSpan>, { fromMs, toMs }: TimeSpan): number {
    let totalMs = 0;
    for (const stage of stages) {
      const overlap = { fromMs: Math.max(fromMs, stage.fromMs), toMs: Math.min(toMs, stage.toMs) };
      if (overlap.toMs > overlap.fromMs) totalMs += this.measure(overlap).durationMs;
    }
    return totalMs;
  }
}

export function united(spans: Iterable<TimeSpan>): TimeSpan[] {
  const stretches: TimeSpan[] = [];
  for (const span of [...spans].sort((a, b) => a.fromMs - b.fromMs)) {
    const last = stretches.at(-1);
    if (last !== undefined && span.fromMs <= last.toMs) last.toMs = Math.max(last.toMs, span.toMs);
    else stretches.push({ ...span });
  }
  return stretches;
}
