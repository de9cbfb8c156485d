import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { type ResumeState, SampleQueue } from '../load/sample-queue.js';
import { hasSteps, nextStage } from '../load/stage-spec.js';
import { CAPABILITIES } from '../protocol/capabilities.js';
import { isRamp } from '../protocol/load.js';
import type { Plan } from '../protocol/plan.js';
import { FILES } from '../protocol/session-folder.js';
import { REDACTED } from '../secrets/redactor.js';
import { BenchtopError, EXIT, fileCause, UsageError } from '../util/errors.js';
import { pluralize } from '../util/format.js';
import { capitalized, oneLine } from '../util/text.js';
import type { DataLaunch } from './dataset-file.js';
import { isDefaultQueue } from './default-queue.js';
import { usesGpuPool } from './gpu-needs.js';
import type { Continuation } from './launch.js';
import type { Settings } from './options.js';
import type { RuntimeSettings } from './runtime-settings.js';
import type { Selection } from './selection.js';
import { mergeSettings } from './settings.js';

/** Rebuilds an ended session's launch with the new flags on top, and changes to its working directory. */
export function relaunch(folder: string, { start, plan }: RuntimeSettings, flags: Settings): DataLaunch {
  if (start === null)
    throw new UsageError(
      'This session had a dataset, scheduler or target of a program of its own, so only that program can run it.',
    );
  const old = start.settings;
  checkContinueFlags(old, flags);
  try {
    // Each job of the default queue has its own folder.
    if (!isDefaultQueue(old)) process.chdir(start.cwd);
  } catch (error) {
    throw new UsageError(
      `Cannot enter the session's working directory, ${start.cwd}: ${fileCause(error)}.\nRestore it, or start a new session.`,
    );
  }
  const stored: Settings = {
    ...old,
    // A secret variable that is not given again must come from the environment.
    env: old.env?.map((entry) => (entry.includes(REDACTED) ? (entry.split('=')[0] ?? '') : entry)),
    header: old.header?.filter((entry) => !entry.includes(REDACTED)),
    workers: flags.gpus === undefined && !usesGpuPool(flags) ? old.workers : undefined,
    seed: plan.seed,
    name: plan.name,
  };
  const copy = join(folder, FILES.dataset);
  if (plan.data.file !== null && !existsSync(copy) && !existsSync(plan.data.file))
    throw new UsageError(`The session's dataset, ${plan.data.file}, is gone.\nPut it back, or start a new session.`);
  return {
    settings: mergeSettings([stored, flags]),
    label: null,
    simulated: plan.simulated,
    datasetCopy: existsSync(copy) ? copy : undefined,
    recordedDigest: plan.data.digest,
  };
}

/** A job that is added later must not start on a GPU that others have filled since, so the reopened session waits for its GPUs. */
export function waitingSettings({ start, plan, machine }: RuntimeSettings): Settings {
  const gpus = plan.workers.gpus.flat().length;
  const isPinned = gpus > 0 && !plan.gpu_pool && !start?.settings['share-gpus'];
  const runsOneJobEach = plan.load.mode === 'concurrency' && plan.load.concurrency === plan.workers.gpus.length;
  // A job that waits gets the GPUs of one node.
  const spansNodes = (start?.settings['nodes-per-worker'] ?? 1) > 1;
  return isPinned && runsOneJobEach && !spansNodes && plan.steps === null && machine.gpus.length > 0
    ? { wait: true, 'max-gpus': gpus }
    : {};
}

/** Refuses to continue if the rows have changed, or if nothing is left to do. */
export function checkContinuation(
  id: string,
  plan: Plan,
  before: Plan,
  resume: ResumeState,
  { select, add, settings }: Continuation,
): void {
  if (plan.data.digest !== before.data.digest) {
    throw new UsageError(
      `The dataset ${plan.data.file} has changed since ${id} started, so its rows no longer match what has run.\nRestore it, or start a new session.`,
    );
  }
  if (add !== undefined) return;
  if (hasSteps(plan) && (select === 'failed' || Array.isArray(select)))
    throw new UsageError(
      `A ${plan.grid ? 'grid' : 'sweep, search or ramp'} is continued as a whole.\nLeave out --only-failed and --sample.`,
    );
  if (resume.grid) checkConfigsAreLeft(id, plan, resume.grid, settings);
  else checkSamplesAreLeft(id, plan, resume, select);
}

function checkSamplesAreLeft(id: string, plan: Plan, resume: ResumeState, select: Selection): void {
  const { noun } = CAPABILITIES[plan.target.kind];
  const refused = Array.isArray(select)
    ? select.find((each) => !resume.again.some(({ sample }) => sample === each))
    : undefined;
  if (refused !== undefined)
    throw new UsageError(
      refused < resume.nextSample
        ? `${capitalized(noun)} ${refused} has completed, so it is not run again.`
        : `${id} has no ${noun} ${refused} to run again.`,
    );
  if (select === 'failed' && resume.again.length === 0)
    throw new BenchtopError(`No ${noun} of ${id} has failed.`, EXIT.ok);
  if (nextStage(plan, resume.results) !== null) return;
  const nextSample = resume.nextSample + (resume.conversations?.unsentTurns ?? 0);
  if (!new SampleQueue(resume.length, 0, { ...resume, nextSample }, resume.firstSample).isExhausted(0)) return;
  const { failed } = resume.counts;
  // The failed requests of a ramp are part of its result, and cannot be run again at their place in it.
  if (failed === 0 || isRamp(plan.steps)) throw new BenchtopError(`Nothing is left to run in ${id}.`, EXIT.ok);
  const allowed = failed / resume.nextSample <= plan.patience.max_error_rate;
  throw new BenchtopError(
    `Nothing is left to run in ${id}, but ${pluralize(failed, noun)} failed.\nTo run those again, add --retry-failed.`,
    allowed ? EXIT.ok : EXIT.failed,
  );
}

function checkConfigsAreLeft(id: string, plan: Plan, past: NonNullable<ResumeState['grid']>, flags: Settings): void {
  if (flags.concurrency !== undefined)
    throw new UsageError('Every configuration of a grid must get the same load.\nLeave out --concurrency.');
  if (past.pending.length > 0) return;
  const failed = past.history.pending(plan.grid?.configs.length ?? 0, true).length;
  const retry = `, but ${pluralize(failed, 'configuration')} failed.\nTo run those again, add --retry-failed.`;
  throw new BenchtopError(`Nothing is left to run in ${id}${failed > 0 ? retry : '.'}`, EXIT.ok);
}

/** These options decide what is measured, so `continue` takes them only to restore a secret that was not stored. */
const FIXED = ['command', 'url', 'header', 'extra-body'] as const;

/** Checks that the flags of `continue` bring back every secret that was not stored, and change nothing that is fixed. */
function checkContinueFlags(stored: Settings, flags: Settings): void {
  const missing = missingSecrets(stored, flags);
  if (missing.length > 0) {
    const list = new Intl.ListFormat('en').format(missing);
    throw new UsageError(`A secret in ${list} was not stored.\nGive ${list} again.`);
  }
  for (const key of FIXED) {
    if (flags[key] === undefined || isRedacted(stored[key])) continue;
    if (JSON.stringify(flags[key]) === JSON.stringify(stored[key])) continue;
    throw new UsageError(
      `Changing ${flagFor(key)} would mix two different runs in one report.\nLeave it out, or start a new session.`,
    );
  }
}

/** Headers and the fields of a body add up with the stored ones, so each that was hidden must come back by name. */
function missingSecrets(stored: Settings, flags: Settings): string[] {
  const whole = (['command', 'launcher', 'multi-node-args', 'follower-args', 'url', 'metrics-url'] as const).filter(
    (key) => isRedacted(stored[key]) && !flags[key],
  );
  const given = [...(flags.header ?? []), ...(flags['header-env'] ?? [])].map((entry) =>
    headerName(entry).toLowerCase(),
  );
  const headers = (stored.header ?? [])
    .filter(isRedacted)
    .map(headerName)
    .filter((name) => !given.includes(name.toLowerCase()));
  const fields = Object.entries(stored['extra-body'] ?? {})
    .filter(([name, value]) => isRedacted(value) && !Object.hasOwn(flags['extra-body'] ?? {}, name))
    .map(([name]) => name);
  const named = (flag: string, names: string[]): string[] =>
    names.length === 0 ? [] : [`${flag} (${oneLine(names.join(', '))})`];
  return [...whole.map(flagFor), ...named('--header', headers), ...named('--extra-body', fields)];
}

function isRedacted(value: unknown): boolean {
  return JSON.stringify(value ?? null).includes(REDACTED);
}

function headerName(entry: string): string {
  return entry.split(/\s*[:=]/, 1)[0] ?? '';
}

function flagFor(key: string): string {
  return key === 'command' ? 'the command after --' : `--${key}`;
}
