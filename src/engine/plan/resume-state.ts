import { existsSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import type { ResumeState } from '../load/sample-queue.js';
import { exactly } from '../load/sample-queue.js';
import { nextLevel } from '../load/steps.js';
import { Timeline } from '../metrics/timeline.js';
import { eventsOf } from '../protocol/events.js';
import type { LengthPlan, Plan } from '../protocol/plan.js';
import { FILES } from '../protocol/session-folder.js';
import { readOrRecoverManifest } from '../store/manifest-recovery.js';
import { readEvents, readLastAttempts, readStageSpans } from '../store/reader.js';
import { closeWhole, openExisting } from '../store/schema.js';
import { fileCause, UsageError } from '../util/errors.js';
import type { RuntimeSettings } from './runtime-settings.js';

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
export function readResumeState(folder: string, plan: Plan, retryFailed: boolean): ResumeState {
  const past: ResumeState = {
    workers: new Map(),
    nextSample: 0,
    again: [],
    counts: { completed: 0, failed: 0 },
    stage: 0,
    elapsedMs: 0,
    results: [],
    stages: readOrRecoverManifest(folder).snapshot.stages,
    length: plan.length,
    firstSample: 0,
  };
  const path = join(folder, FILES.events);
  if (!existsSync(path) && !existsSync(join(folder, FILES.outputs))) return past;
  const db = openExisting(path);
  try {
    for (const { sample, attempt, status, worker } of readLastAttempts(db)) {
      // A full disk can leave holes.
      for (; past.nextSample < sample; past.nextSample++) past.again.push({ sample: past.nextSample, attempt: 1 });
      past.nextSample++;
      if (status === 'completed' || (status === 'failed' && !retryFailed)) {
        const own = past.workers.get(worker) ?? { completed: 0, failed: 0 };
        past.workers.set(worker, own);
        own[status]++;
        past.counts[status]++;
      } else past.again.push({ sample, attempt: attempt + 1 });
    }
    const events = readEvents(db);
    const timeline = new Timeline(events);
    const spans = readStageSpans(db);
    const stages = eventsOf(events, 'stage');
    const measuredMs = (some: { stage: number }[]): number =>
      timeline.measureAll(some.flatMap(({ stage }) => spans.get(stage) ?? [])).durationMs;
    past.elapsedMs = measuredMs(stages);
    past.stage = stages.length;
    past.results = eventsOf(events, 'step-ended').map(({ result }) => result);
    // A search judges a step as a whole, so it starts an unfinished one again.
    const begun = plan.steps && 'high' in plan.steps ? [] : stages.filter(({ step }) => step === past.results.length);
    if (plan.steps !== null) past.firstSample = begun[0]?.first_sample ?? past.nextSample;
    const ranItsLength =
      plan.steps === null && eventsOf(events, 'ended').some(({ outcome }) => outcome === 'completed');
    const issued = past.nextSample - past.firstSample;
    if (plan.steps !== null && nextLevel(plan.steps, past.results) === null) past.length = exactly(issued);
    else past.length = remaining(plan.length, ranItsLength ? Number.POSITIVE_INFINITY : measuredMs(begun), issued);
    return past;
  } finally {
    closeWhole(db);
  }
}

/** A duration to be reached counts the time already run. A mere cap on the time applies to each run again. */
function remaining(length: LengthPlan, elapsedMs: number, issued: number): LengthPlan {
  if (length.min_duration_ms === null) return length;
  const maxMs = length.max_duration_ms === null ? null : length.max_duration_ms - elapsedMs;
  if (maxMs !== null && maxMs <= 0) return exactly(issued);
  return { ...length, min_duration_ms: Math.max(0, length.min_duration_ms - elapsedMs), max_duration_ms: maxMs };
}
