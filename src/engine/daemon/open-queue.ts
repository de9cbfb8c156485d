import { type AddedJob, JobList } from '../load/job-list.js';
import { JobQueue } from '../load/job-queue.js';
import type { ResumeState } from '../load/sample-queue.js';
import { AddedJobs, missingSecretsWarning } from '../plan/added-jobs.js';
import { hasOpenQueue } from '../plan/load.js';
import type { Prepared } from '../plan/plan.js';
import type { Warning } from '../protocol/report.js';

export interface OpenQueue {
  jobs: JobList;
  /** Hides the secrets of the added jobs. */
  redact(text: string): string;
  warnings: Warning[];
  /** `events.db` does not list all of the dataset's jobs yet. */
  unlisted: boolean;
}

/** Builds the queue of a session to which jobs can be added, with what its earlier runs have left. */
export function openQueue(prepared: Prepared, resumed: ResumeState | null): OpenQueue | null {
  const { plan, dataset } = prepared;
  if (!hasOpenQueue(plan)) return null;
  const source = new AddedJobs(prepared);
  const toRun = new Set(resumed?.again.map(({ sample }) => sample));
  const added = new Map<number, AddedJob>();
  const after = new Map<number, number>();
  const unfit = new Map<number, string>();
  const missing = new Set<string>();
  for (const { sample, request } of resumed?.jobs.changed ?? []) {
    if (request === null) continue;
    const job = source.restore(request);
    added.set(sample, job);
    if (request.after !== null) after.set(sample, request.after);
    if (!toRun.has(sample)) continue;
    for (const name of job.missing) missing.add(name);
    const misfit = source.misfitOf(job);
    if (misfit !== null) unfit.set(sample, misfit);
  }
  const planned = (plan.length.samples ?? 0) + added.size;
  const queue = new JobQueue({
    planned,
    toRun: resumed?.again ?? null,
    unsuccessful: resumed?.jobs.unsuccessful ?? [],
    ranks: new Map(resumed?.jobs.changed.map(({ sample, rank }) => [sample, rank])),
    after,
    unfit,
    retries: plan.patience.retries,
    maxDurationMs: plan.length.max_duration_ms,
  });
  return {
    jobs: new JobList(dataset, queue, added, source.accept),
    redact: source.redact,
    warnings: missing.size > 0 ? [missingSecretsWarning([...missing])] : [],
    unlisted: (resumed?.jobs.listed ?? 0) < planned,
  };
}
