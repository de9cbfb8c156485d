import { type JobPage, type JobSort, MAX_PAGE_ROWS } from '../../engine/protocol/inspect.js';
import type { Job } from '../../engine/protocol/jobs.js';
import { withLiveFacts } from '../../engine/protocol/live-job.js';
import { hasEnded } from '../../engine/protocol/snapshot.js';
import { clamp } from '../text/numbers.js';
import { type Shown, shownAround } from '../text/scroll.js';
import type { QueryRequest } from './queries.js';
import { type Change, type LoadedView, runsJobs, type View } from './view.js';

const NOT_READ: Change = { refusal: 'The jobs have not been read yet.' };

export function jobPage({ answers }: View): JobPage | undefined {
  return answers.jobs?.answer;
}

/** Every pane asks for the same page, which reaches a screen's height to each side of the cursor. */
export function jobsQuery({ ui, size }: View): QueryRequest {
  const count = Math.min(2 * size.rows, MAX_PAGE_ROWS);
  return { query: { about: 'jobs', sort: ui.jobSort, around: ui.job?.id ?? null, count }, everyMs: 500 };
}

export function selectedJob(view: View): Job | undefined {
  const { job } = view.ui;
  return job === null ? undefined : liveJob(view, jobPage(view)?.jobs.find(({ id }) => id === job.id) ?? job);
}

export function liveJob({ snapshot }: View, job: Job): Job {
  return snapshot === null ? job : withLiveFacts(job, snapshot);
}

/** Returns which of the page's jobs fill `rows` rows: those around the selected job, or else around the running ones. */
export function shownJobs(view: LoadedView, { jobs }: JobPage, rows: number): Shown {
  const at = jobs.findIndex(({ id }) => id === view.ui.job?.id);
  if (at >= 0 || !followsQueue(view)) return shownAround(at, jobs.length, rows);
  const first = presentIn(jobs);
  const running = jobs.filter(({ state }) => state === 'running').length;
  // The rows that the running jobs leave are shared by the jobs before and after them.
  const before = Math.max(0, Math.floor((rows - running) / 2));
  return shownAround(first - before + Math.floor(rows / 2), jobs.length, rows);
}

/** Selects the job `step` rows on. With none selected, it starts at the first that runs or waits, or else at the top. */
export function stepJob(view: LoadedView, step: number): Change {
  const page = jobPage(view);
  if (page === undefined) return NOT_READ;
  const { jobs, ends } = page;
  const at = jobs.findIndex(({ id }) => id === view.ui.job?.id);
  // After a jump, the selected job's page is still on its way.
  if (view.ui.job !== null && at < 0 && Number.isFinite(step)) return {};
  const to = at >= 0 ? at + step : followsQueue(view) ? presentIn(jobs) : 0;
  const job = Number.isFinite(step) ? jobs[clamp(to, 0, jobs.length - 1)] : ends.at(step < 0 ? 0 : -1);
  return job === undefined ? { refusal: 'There is no job yet.' } : { ui: { job } };
}

/** Sorts by the next column, or the previous one. The order in which the jobs run comes before the first. */
export function stepSort(view: View, direction: number): Change {
  const page = jobPage(view);
  if (page === undefined) return whyNoSort(view);
  const names = [null, ...page.sortNames];
  const name = names.at((names.indexOf(view.ui.jobSort?.name ?? null) + direction) % names.length) ?? null;
  return { ui: { jobSort: name === null ? null : { name, descending: false } } };
}

export function reverseSort(view: View): Change {
  const sort: JobSort | null = view.ui.jobSort;
  if (jobPage(view) === undefined) return whyNoSort(view);
  if (sort === null) return { refusal: 'The jobs are in the order of the queue. Press o to choose a column first.' };
  return { ui: { jobSort: { ...sort, descending: !sort.descending } } };
}

/** Whether the table is unsorted and live, so that the running jobs are what it keeps in sight. */
export function followsQueue({ answers, snapshot }: LoadedView): boolean {
  return answers.jobs?.query.sort === null && !hasEnded(snapshot.state);
}

function presentIn(jobs: Job[]): number {
  return jobs.findLastIndex(({ state }) => state !== 'running' && state !== 'queued') + 1;
}

function whyNoSort(view: View): Change {
  if (!runsJobs(view)) return { refusal: 'This session has no jobs to sort.' };
  return { refusal: 'The table of jobs is not on the screen. Press 1.' };
}
