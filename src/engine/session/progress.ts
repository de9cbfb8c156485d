import type { Snapshot } from '../protocol/snapshot.js';
import type { Session } from './session.js';

/**
 * Estimates how far along a session is, and how long the rest will take. Later steps are taken to last as long as this
 * one.
 */
export function estimateProgress(session: Session): Pick<Snapshot, 'progress' | 'eta_s'> {
  const { runner, counts, parts } = session;
  const progress = runner.progress(counts.completed + counts.failed + counts.cancelled);
  const leftMs = progress < 1 && !session.closing ? stepLeftMs(session) : null;
  if (leftMs === null) return { progress, eta_s: null };
  const stepMs = parts.plan.length.min_duration_ms ?? runner.measured.clock.read() + leftMs;
  return { progress, eta_s: (leftMs + runner.laterSteps * stepMs) / 1000 };
}

function stepLeftMs({ runner, counts, inFlight }: Session): number | null {
  const { queue, clock, stage, queued } = runner.measured;
  const meanMs = runner.stages.open.get(stage.number)?.sampleMs.mean ?? null;
  const worked = counts.completed + counts.failed;
  // The pace is that of this run's samples, without those that were cancelled.
  const gained = runner.stepProgress(worked) - runner.stepStart;
  const left = 1 - runner.stepProgress(worked + counts.cancelled);
  const byPace = left === 0 ? 0 : gained > 0 ? (clock.read() * left) / gained : null;
  if (stage.load.mode !== 'concurrency' || queue.planned === null || meanMs === null || inFlight.size === 0)
    return byPace;
  // Long jobs end in waves, between which the pace would seem to fall.
  const remainingMs = inFlight.agesMs().map((ageMs) => Math.max(0, meanMs - ageMs));
  const workMs = remainingMs.reduce((sum, each) => sum + each, queued * meanMs);
  return Math.min(Math.max(workMs / inFlight.size, remainingMs.at(-1) ?? 0), queue.timeLeftMs(clock.read()) + meanMs);
}
