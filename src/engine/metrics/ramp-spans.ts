import type { TimedEvent } from '../protocol/events.js';
import { isRamp } from '../protocol/load.js';
import type { TimeSpan } from './timeline.js';

/**
 * A ramp never drains, so each stage's replies overlap the next stage. Its time therefore runs from the last reply of
 * the previous stage to its own last reply, and is no shorter than the time for which it sent.
 */
export function rampStageStart(endMs: number, previousEndMs: number, sentMs: number): number {
  return Math.min(previousEndMs, endMs - sentMs);
}

/** Applies that rule to the spans from each stage's first issue to its last end. Other sessions keep their spans. */
export function withRampSpans(spans: Map<number, TimeSpan>, events: readonly TimedEvent[]): Map<number, TimeSpan> {
  if (!events.some(({ event }) => event.type === 'opened' && isRamp(event.steps))) return spans;
  const stages = events.flatMap(({ atMs, event }) => (event.type === 'stage' ? { ...event, atMs } : []));
  const adjusted = new Map(spans);
  for (const [index, { stage, first_sample, atMs }] of stages.entries()) {
    const span = spans.get(stage);
    if (span === undefined) continue;
    const [previous, next] = [stages[index - 1], stages[index + 1]].map((other) =>
      other?.first_sample === first_sample ? other : undefined,
    );
    if (previous === undefined) {
      adjusted.set(stage, { fromMs: span.fromMs, toMs: Math.max(span.toMs, next?.atMs ?? 0) });
      continue;
    }
    const sentMs = next ? next.atMs - atMs : Math.min(atMs - previous.atMs, span.toMs - atMs);
    const fromMs = rampStageStart(span.toMs, spans.get(previous.stage)?.toMs ?? atMs, sentMs);
    adjusted.set(stage, { fromMs, toMs: span.toMs });
  }
  return adjusted;
}
