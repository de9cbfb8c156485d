import { SampleQueue } from '../load/sample-queue.js';
import { describeLoad, levelOf } from '../protocol/load.js';
import type { LiveState, Snapshot, WorkerReadings } from '../protocol/snapshot.js';
import type { Worker } from '../workers/worker.js';
import type { Session } from './session.js';

const OLDEST_SHOWN = 40;

type SessionView = Pick<
  Snapshot,
  | 'state'
  | 'samples'
  | 'workers'
  | 'load'
  | 'level'
  | 'step'
  | 'stages'
  | 'slo'
  | 'slo_attainment'
  | 'warmup'
  | 'elapsed_s'
  | 'progress'
  | 'eta_s'
  | 'oldest'
  | 'live'
  | 'last_error'
  | 'warnings'
>;

/** Returns the session's own part of a snapshot. */
export function viewOf(session: Session, readingsOf: (worker: Worker) => WorkerReadings): SessionView {
  const { runner, inFlight, counts } = session;
  const { plan } = session.parts;
  const scheduler = runner.measured;
  const elapsedMs = session.clock.measured.read();
  const stages = runner.stages.points();
  const each = runner.searching ? null : new SampleQueue(plan.length).planned;
  const later = (each ?? 0) * runner.laterSteps;
  return {
    state: liveState(session),
    samples: {
      planned: each === null ? null : scheduler.queue.firstSample + (scheduler.queue.planned ?? 0) + later,
      queued: scheduler.queued + later,
      in_flight: runner.warmingUp ? 0 : inFlight.size,
      ...counts,
    },
    workers: session.workers.map((worker) => ({ ...worker.view(session.phase === 'stopping'), ...readingsOf(worker) })),
    load: describeLoad(scheduler.stage.load),
    level: runner.searching ? null : levelOf(scheduler.stage.load),
    step: plan.steps && {
      number: Math.min(runner.results.length + 1, runner.stepCount),
      of: runner.stepCount,
      searching: runner.searching,
    },
    stages,
    slo: plan.slo?.bounds.map(({ text }) => text) ?? null,
    slo_attainment: plan.slo?.attainment ?? null,
    warmup: runner.warmingUp ? { issued: runner.scheduler.queue.issued, planned: session.parts.plan.warmup } : null,
    elapsed_s: (elapsedMs + (session.parts.resumed?.elapsedMs ?? 0)) / 1000,
    ...estimateProgress(session),
    oldest: runner.warmingUp
      ? []
      : inFlight.page(0, OLDEST_SHOWN).map(({ id, worker, age_s, chunks }) => ({ id, worker, age_s, chunks })),
    live: session.rolling.view(elapsedMs, stages.at(-1)),
    last_error: session.lastError,
    warnings: session.warnings,
  };
}

/** Returns the state that users see, which also reflects what the workers are doing. */
function liveState(session: Session): LiveState {
  const { phase, loadStarted, workers } = session;
  if (phase === 'ending') return loadStarted ? 'draining' : 'starting';
  if (session.allPaused) return 'paused';
  if (phase === 'stopping' || session.runner.judging) return 'draining';
  // The last jobs may run for days, and are the work itself.
  if (session.draining && !session.parts.target.capabilities.processPerSample) return 'draining';
  if (!loadStarted && workers.some(({ enabled, state }) => enabled && state.phase === 'ending')) return 'starting';
  if (!workers.some(({ desiredUp, enabled }) => desiredUp && enabled)) return 'held';
  if (phase !== 'running') return 'starting';
  return session.mayIssue ? 'running' : 'held';
}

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
