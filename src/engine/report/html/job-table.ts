import { anyOnNode } from '../../protocol/gpu-places.js';
import type { Job } from '../../protocol/jobs.js';
import { namesIn } from '../../store/job-sort.js';
import type { JobResults } from '../../store/job-table.js';
import { formatInteger, formatMetricValue, UNKNOWN } from '../../util/format.js';
import { own } from '../../util/values.js';
import { stateWord } from '../../wording/job-state.js';
import { format } from './chart.js';
import { badge, type Column, type HtmlContent, html, section, sortedAs, table } from './markup.js';

const SHOWN_AT_EACH_END = 200;
const FAILURES_SHOWN = 100;
/** This limit applies to the params and to the metrics. */
const NAMES_SHOWN = 12;
const TEXT_LENGTH = 160;
const STATE_STYLES = { completed: 'good', failed: 'bad', cancelled: 'warn', queued: 'warn', running: 'warn' } as const;
const NODE_COLUMN: Column<Job> = ['node', ({ host }) => host ?? UNKNOWN, 'text'];

/** The table of results, which the page's script sorts. */
export function jobTable({ jobs, metrics }: JobResults, session: string): HtmlContent {
  const shown = chooseJobs(jobs, metrics[0]);
  const params = namesIn(shown, 'params');
  const columns: Column<Job>[] = [
    ['Job', ({ id }) => id],
    ['state', (job) => badge(stateWord(job, true), STATE_STYLES[job.state]), 'text'],
    ...params.slice(0, NAMES_SHOWN).map((name): Column<Job> => [cut(name), (job) => param(job, name), 'text']),
    ...metrics.slice(0, NAMES_SHOWN).map((name): Column<Job> => [cut(name), (job) => metric(job, name)]),
    ...(anyOnNode(shown) ? [NODE_COLUMN] : []),
    ['GPUs', ({ gpus }) => gpus.join(',') || UNKNOWN],
    ['duration', ({ duration_s }) => sortedAs(duration_s, (seconds) => format(seconds, 'clock'))],
    ['peak GPU memory', (job) => sortedAs(job.peak_gpu_memory_mb, (memoryMb) => format(memoryMb, 'mib'))],
    ['error', ({ error }) => (error ? html`<code>${cut(error.kind)}</code> ${cut(error.message)}` : UNKNOWN), 'prose'],
  ];
  const ends = metrics[0] === undefined ? 'the first, the last' : `the lowest and highest by ${cut(metrics[0])}`;
  const hasMoreColumns = Math.max(params.length, metrics.length) > NAMES_SHOWN;
  const notes = [
    metrics[0] !== undefined && 'Each metric is the last value that the job printed.',
    shown.length < jobs.length &&
      ` The table has ${formatInteger(shown.length)} of ${formatInteger(jobs.length)} jobs: ${ends}, and the first failures.`,
    hasMoreColumns && ` Only ${NAMES_SHOWN} params and ${NAMES_SHOWN} metrics are shown.`,
    (shown.length < jobs.length || hasMoreColumns) && html` <code>benchtop jobs ${session}</code> lists everything.`,
    html`<span class="hint"> Click a heading to sort.</span>`,
  ];
  return (
    shown.length > 0 && section('Results', html`<div class="sortable scrolls">${table(shown, columns)}</div>`, notes)
  );
}

/** The best job may be at either end of those that completed. */
function chooseJobs(jobs: Job[], sortedBy: string | undefined): Job[] {
  if (jobs.length <= 2 * SHOWN_AT_EACH_END + FAILURES_SHOWN) return jobs;
  const ranked =
    sortedBy === undefined
      ? jobs
      : jobs.filter(({ state, metrics }) => state === 'completed' && typeof own(metrics, sortedBy) === 'number');
  const failed = jobs.filter(({ state }) => state === 'failed').sort((a, b) => a.id - b.id);
  const chosen = new Set([
    ...ranked.slice(0, SHOWN_AT_EACH_END),
    ...ranked.slice(-SHOWN_AT_EACH_END),
    ...failed.slice(0, FAILURES_SHOWN),
  ]);
  return chosen.size === 0 ? jobs.slice(0, SHOWN_AT_EACH_END) : jobs.filter((job) => chosen.has(job));
}

function param({ params }: Job, name: string): HtmlContent {
  const value = own(params, name);
  return value === undefined ? UNKNOWN : html`<bdi>${cut(value)}</bdi>`;
}

/** The page sorts the value of a job that was cut short as if it were unknown. */
function metric({ metrics, state }: Job, name: string): HtmlContent {
  const value = own(metrics, name);
  if (value === undefined) return UNKNOWN;
  if (value === null) return html`<data value="">nan</data>`;
  return state === 'completed'
    ? sortedAs(value, formatMetricValue)
    : html`<data value="">${formatMetricValue(value)}</data>`;
}

function cut(text: string): string {
  return text.length > TEXT_LENGTH ? `${text.slice(0, TEXT_LENGTH)}…` : text;
}
