import { rampLevels } from '../load/ramp.js';
import { SampleQueue } from '../load/sample-queue.js';
import { sequenceOf } from '../load/steps.js';
import { describeLoad, isRamp, levelOf } from '../protocol/load.js';
import { endedCount, type LiveState, type Snapshot, type WorkerReadings } from '../protocol/snapshot.js';
import type { Worker } from '../workers/worker.js';
import { gridView } from './grid-view.js';
import type { Session } from './session.js';
import { waitingJobs } from './waiting-jobs.js';

const OLDEST_SHOWN = 40;
const JOBS_SHOWN = 256;

type SessionView = Pick<
  Snapshot,
  | 'state'
  | 'samples'
  | 'workers'
  | 'load'
  | 'gpu_pool'
  | 'level'
  | 'step'
  | 'grid'
  | 'stages'
  | 'groups'
  | 'thinking'
  | 'slo'
  | 'slo_attainment'
  | 'warmup'
  | 'elapsed_s'
  | 'progress'
  | 'eta_s'
  | 'oldest'
  | 'waiting'
  | 'live'
  | 'last_error'
  | 'warnings'
>;

/** Returns the session's own part of a snapshot. */
export function viewOf(session: Session, readingsOf: (worker: Worker) => WorkerReadings): SessionView {
  const { runner, inFlight, counts, grid } = session;
  const { plan } = session.parts;
  const scheduler = runner.measured;
  const elapsedMs = session.clock.measured.read();
  const stages = runner.stages.points();
  const each = runner.searching ? null : new SampleQueue(plan.length).planned;
  const { processPerSample } = session.parts.target.capabilities;
  const laterConfigs = grid?.pending.length ?? 0;
  const laterSteps = runner.laterSteps + laterConfigs * sequenceOf(plan.steps).count([]);
  const later = (each ?? 0) * laterSteps;
  const progress = runner.progress(endedCount(counts));
  return {
    state: liveState(session),
    samples: {
      planned: each === null ? null : scheduler.queue.firstSample + (scheduler.queue.planned ?? 0) + later,
      queued: scheduler.queued + later,
      in_flight: runner.warmingUp ? 0 : inFlight.size,
      ...counts,
    },
    workers: session.workers.map((worker) => ({ ...workerView(session, worker), ...readingsOf(worker) })),
    load: describeLoad(scheduler.stage.load),
    gpu_pool: Boolean(plan.gpu_pool),
    level: runner.searching || grid || isRamp(plan.steps) ? null : levelOf(scheduler.stage.load),
    step: stepView(session),
    grid: grid ? gridView(grid, plan.steps) : undefined,
    stages,
    thinking: scheduler.queue.followUps?.waitingCount,
    groups: runner.stages.groups(),
    slo: plan.slo?.bounds.map(({ text }) => text) ?? null,
    slo_attainment: plan.slo?.attainment ?? null,
    warmup: runner.warmingUp ? warmupView(session) : null,
    elapsed_s: (elapsedMs + (session.parts.resumed?.elapsedMs ?? 0)) / 1000,
    progress: grid?.progress(progress) ?? progress,
    eta_s: session.eta.read(),
    oldest: runner.warmingUp
      ? []
      : inFlight
          .page(0, processPerSample ? JOBS_SHOWN : OLDEST_SHOWN)
          .map(({ attempt: _, preview: __, ...view }) => view),
    waiting: waitingJobs(session),
    live: session.rolling.view(
      elapsedMs,
      stages.findLast(({ config }) => config === grid?.current),
    ),
    last_error: session.lastError,
    warnings: session.warnings,
  };
}

/** A ramp counts its stages as steps. */
function stepView({ runner, parts: { plan } }: Session): Snapshot['step'] {
  if (isRamp(plan.steps))
    return { number: Math.max(1, runner.stages.ofStep.length), of: rampLevels(plan.steps).length, searching: false };
  const { results, stepCount, searching } = runner;
  return plan.steps && { number: Math.min(results.length + 1, stepCount), of: stepCount, searching };
}

function warmupView({ runner, parts }: Session): Snapshot['warmup'] {
  const { queue, clock } = runner.scheduler;
  const issued = queue.nextSample - queue.firstSample;
  return { issued, planned: parts.plan.warmup || null, progress: queue.progress(clock.read(), issued) };
}

/** A worker is busy also if another worker's job uses its GPU. */
function workerView(session: Session, worker: Worker): ReturnType<Worker['view']> {
  const view = worker.view(session.phase === 'stopping');
  const isLent = view.state === 'idle' && session.placement !== null && session.inFlight.using(worker).length > 0;
  return isLent ? { ...view, state: 'busy' } : view;
}

/** Returns the state that users see, which also reflects what the workers are doing. */
function liveState(session: Session): LiveState {
  const { phase, loadStarted, workers } = session;
  if (phase === 'ending') return loadStarted ? 'draining' : 'starting';
  if (phase === 'reconfiguring') return 'starting';
  if (session.allPaused) return 'paused';
  if (phase === 'stopping' || session.runner.judging) return 'draining';
  // The last jobs may run for days, and are the work itself.
  if (session.draining && !session.parts.target.capabilities.processPerSample) return 'draining';
  if (!loadStarted && workers.some(({ enabled, state }) => enabled && state.phase === 'ending')) return 'starting';
  if (!workers.some(({ desiredUp, enabled }) => desiredUp && enabled)) return 'held';
  if (phase !== 'running') return 'starting';
  return session.mayIssue ? 'running' : 'held';
}
