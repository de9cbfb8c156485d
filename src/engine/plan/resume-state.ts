import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { GridHistory } from '../load/grid-history.js';
import { exactly, type ResumeState } from '../load/sample-queue.js';
import { hasSteps, nextStage } from '../load/stage-spec.js';
import { Timeline } from '../metrics/timeline.js';
import { eventsOf, type SessionEvent } from '../protocol/events.js';
import { isRamp, isSearch } from '../protocol/load.js';
import type { LengthPlan, Plan } from '../protocol/plan.js';
import { FILES } from '../protocol/session-folder.js';
import { readOrRecoverManifest } from '../store/manifest-recovery.js';
import { readChangedJobs, readEvents, readMetricNames, readStageSpans } from '../store/reader.js';
import { readLastAttempts } from '../store/sample-reader.js';
import { closeWhole, openExisting } from '../store/schema.js';
import { fileCause, UsageError } from '../util/errors.js';
import { hasOpenQueue } from './load.js';
import { resumeConversations } from './resume-conversations.js';
import type { RuntimeSettings } from './runtime-settings.js';
import { isSelected, type PastAttempt, type Selection } from './selection.js';

export function readRuntimeSettings(folder: string): RuntimeSettings {
  const path = join(folder, FILES.settings);
  try {
    return JSON.parse(readFileSync(path, 'utf8'));
  } catch (error) {
    throw new UsageError(
      `Cannot read ${path}: ${fileCause(error)}.\nWithout it the session cannot be continued. Start a new one.`,
    );
  }
}

/** Works out from the record what a session has left to do. */
export function readResumeState(folder: string, plan: Plan, wanted: Selection): ResumeState {
  // A grid or a ramp runs an unfinished step again with new samples, so that it is measured in one piece.
  const startsAfresh = plan.grid !== undefined || isRamp(plan.steps);
  const selection = startsAfresh ? [] : wanted;
  const withGrid = (events: SessionEvent[]): ResumeState['grid'] => {
    const history = new GridHistory(events);
    return (
      plan.grid && { history, pending: history.pending(plan.grid.configs.length, wanted === 'unfinished-and-failed') }
    );
  };
  const past: ResumeState = {
    workers: new Map(),
    nextSample: 0,
    again: [],
    counts: { completed: 0, failed: 0, cancelled: 0 },
    jobs: { listed: 0, changed: [], unsuccessful: [], leftOutBefore: [] },
    stage: 0,
    elapsedMs: 0,
    results: [],
    stages: readOrRecoverManifest(folder).snapshot.stages,
    length: plan.length,
    firstSample: 0,
    grid: withGrid([]),
  };
  const path = join(folder, FILES.events);
  if (!existsSync(path) && !existsSync(join(folder, FILES.outputs))) return withUnissued(past, plan, wanted);
  const db = openExisting(path);
  try {
    const events = readEvents(db);
    Object.assign(past.jobs, readChangedJobs(db));
    past.jobs.leftOutBefore = eventsOf(events, 'left-out').at(-1)?.samples ?? [];
    if (plan.job_output?.metrics.length) past.metricNames = readMetricNames(db);
    const reruns = new Map(eventsOf(events, 'rerun').map(({ sample, attempt }) => [sample, attempt]));
    for (const last of readLastAttempts(db)) {
      // Jobs start out of order, and a full disk can leave holes.
      while (past.nextSample < last.sample) classifyNextSample(past, selection, null);
      classifyNextSample(past, selection, { ...last, queuedAgain: reruns.get(last.sample) === last.attempt });
    }
    const timeline = new Timeline(events);
    const spans = readStageSpans(db, events);
    const stages = eventsOf(events, 'stage');
    const measuredMs = (some: { stage: number }[]): number =>
      timeline.measureAll(some.flatMap(({ stage }) => spans.get(stage) ?? [])).durationMs;
    past.elapsedMs = measuredMs(stages);
    past.stage = stages.length;
    past.grid = withGrid(events.map(({ event }) => event));
    past.results = plan.grid ? [] : eventsOf(events, 'step-ended').map(({ result }) => result);
    // A search judges a step as a whole, so it too starts an unfinished one again.
    const begun = startsAfresh || isSearch(plan.steps) ? [] : stages.filter(({ step }) => step === past.results.length);
    if (hasSteps(plan)) past.firstSample = begun[0]?.first_sample ?? past.nextSample;
    if (plan.conversations) past.conversations = resumeConversations(db, plan, past);
    const ranItsLength = !hasSteps(plan) && eventsOf(events, 'ended').some(({ outcome }) => outcome === 'completed');
    const issued = past.nextSample - past.firstSample;
    if (hasSteps(plan) && nextStage(plan, past.results) === null) past.length = exactly(issued);
    else past.length = remaining(plan.length, ranItsLength ? Number.POSITIVE_INFINITY : measuredMs(begun), issued);
    return withUnissued(past, plan, wanted);
  } finally {
    closeWhole(db);
  }
}

/** Puts the next sample among those to run, or among those that stay as they are. */
function classifyNextSample(past: ResumeState, selection: Selection, last: PastAttempt | null): void {
  const sample = past.nextSample++;
  if (isSelected(selection, past.jobs.leftOutBefore, sample, last)) {
    past.again.push({ sample, attempt: (last?.attempt ?? 0) + 1 });
    return;
  }
  if (last?.status !== 'completed') past.jobs.unsuccessful.push(sample);
  if (last === null) return;
  const status = last.status ?? 'cancelled';
  past.counts[status]++;
  const own = past.workers.get(last.worker) ?? { completed: 0, failed: 0 };
  if (status !== 'cancelled') past.workers.set(last.worker, { ...own, [status]: own[status] + 1 });
}

/** An open queue selects each unissued job by its id. Other sessions resume at the next sample, unless only some were selected. */
function withUnissued(past: ResumeState, plan: Plan, selection: Selection): ResumeState {
  if (hasOpenQueue(plan)) {
    const planned = (plan.length.samples ?? 0) + past.jobs.changed.filter(({ request }) => request !== null).length;
    while (past.nextSample < planned) classifyNextSample(past, selection, null);
  } else if (selection !== 'failed' && !Array.isArray(selection)) return past;
  return {
    ...past,
    length: { ...exactly(past.nextSample - past.firstSample), max_duration_ms: past.length.max_duration_ms },
  };
}

/** A duration to be reached counts the time already run. A mere cap on the time applies to each run again. */
function remaining(length: LengthPlan, elapsedMs: number, issued: number): LengthPlan {
  if (length.min_duration_ms === null) return length;
  const maxMs = length.max_duration_ms === null ? null : length.max_duration_ms - elapsedMs;
  if (maxMs !== null && maxMs <= 0) return exactly(issued);
  return { ...length, min_duration_ms: Math.max(0, length.min_duration_ms - elapsedMs), max_duration_ms: maxMs };
}
