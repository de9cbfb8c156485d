import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { type ResumeState, SampleQueue } from '../load/sample-queue.js';
import { nextLevel } from '../load/steps.js';
import type { Plan } from '../protocol/plan.js';
import { FILES } from '../protocol/session-folder.js';
import { BenchtopError, EXIT, fileCause, UsageError } from '../util/errors.js';
import { pluralize } from '../util/format.js';
import { checkGivenAnew } from './continue-flags.js';
import type { DataLaunch } from './dataset-file.js';
import type { Settings } from './options.js';
import type { RuntimeSettings } from './runtime-settings.js';
import { REDACTED } from './secrets.js';
import { mergeSettings } from './settings.js';

/** The launch that an ended session was started with, under the flags given anew. It moves to that directory too. */
export function relaunch(folder: string, { start, plan }: RuntimeSettings, anew: Settings): DataLaunch {
  if (start === null)
    throw new UsageError(
      'This session had a dataset, scheduler or target of a program of its own, so only that program can run it.',
    );
  const old = start.settings;
  checkGivenAnew(old, anew);
  try {
    process.chdir(start.cwd);
  } catch (error) {
    throw new UsageError(
      `Cannot enter the session's working directory, ${start.cwd}: ${fileCause(error)}.\nRestore it, or start a new session.`,
    );
  }
  const stored: Settings = {
    ...old,
    // A secret variable that is not given anew must come from the environment.
    env: old.env?.map((entry) => (entry.includes(REDACTED) ? (entry.split('=')[0] ?? '') : entry)),
    header: old.header?.filter((entry) => !entry.includes(REDACTED)),
    workers: anew.gpus === undefined ? old.workers : undefined,
    seed: plan.seed,
    name: plan.name,
  };
  const copy = join(folder, FILES.dataset);
  if (plan.data.file !== null && !existsSync(copy) && !existsSync(plan.data.file))
    throw new UsageError(`The session's dataset, ${plan.data.file}, is gone.\nPut it back, or start a new session.`);
  return {
    settings: mergeSettings([stored, anew]),
    label: null,
    simulated: plan.simulated,
    datasetCopy: existsSync(copy) ? copy : undefined,
    recordedDigest: plan.data.digest,
  };
}

/** Refuses to go on with other rows than before, or with nothing to do. */
export function checkContinuation(id: string, plan: Plan, before: Plan, past: ResumeState): void {
  if (plan.data.digest !== before.data.digest) {
    throw new UsageError(
      `The dataset ${plan.data.file} has changed since ${id} started, so its rows no longer match the samples.\nRestore it, or start a new session.`,
    );
  }
  if (plan.steps !== null && nextLevel(plan.steps, past.results) !== null) return;
  if (!new SampleQueue(past.length, 0, past, past.firstSample).isSpent(0)) return;
  const { failed } = past.counts;
  if (failed === 0) throw new BenchtopError(`Nothing is left to run in ${id}.`, EXIT.ok);
  const allowed = failed / past.nextSample <= plan.patience.max_error_rate;
  throw new BenchtopError(
    `Nothing is left to run in ${id}, but ${pluralize(failed, 'sample')} failed.\nTo run those again, add --retry-failed.`,
    allowed ? EXIT.ok : EXIT.failed,
  );
}
