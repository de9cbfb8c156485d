import type { JobPreview } from '../protocol/report.js';
import { namesIn, sortJobs } from '../store/job-sort.js';
import { type JobResults, readJobs } from '../store/job-table.js';
import type { Db } from '../store/schema.js';

const PREVIEWED = 10;

/** Returns the jobs in ascending order of the first metric that any of them printed, or without one, of their ids. */
export function readJobResults(db: Db): JobResults {
  const { jobs, params, metrics: named } = readJobs(db, false);
  const printed = new Set(namesIn(jobs, 'metrics'));
  const metrics = named.filter((name) => printed.has(name));
  return { jobs: metrics[0] === undefined ? jobs : sortJobs({ jobs, params, metrics }, metrics[0]), params, metrics };
}

export function previewOf({ jobs, metrics }: JobResults): JobPreview {
  return { total: jobs.length, metrics, first: jobs.slice(0, PREVIEWED) };
}
