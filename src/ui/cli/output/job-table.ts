import type { Job } from '../../../engine/protocol/jobs.js';
import type { JobResults } from '../../../engine/store/job-table.js';
import { formatGib, formatPercent, UNKNOWN } from '../../../engine/util/format.js';
import { oneLine } from '../../../engine/util/text.js';
import { own } from '../../../engine/util/values.js';
import { jobMetric, jobNote, jobState, jobTime } from '../../text/job-words.js';
import { type Column, figure, type TableOptions, table } from './table.js';

const TITLE_LENGTH = 24;
const TEXT_WIDTH = 24;

interface JobTableOptions extends TableOptions<Job> {
  sessionEnded: boolean;
  /** This column is kept in any width. The default is the first metric. */
  sortedBy?: string;
  /** Leaves out what each job waits for, and why it failed. */
  withoutNotes?: boolean;
}

/** The table of results. A narrow one keeps the first params and metrics, and a column that no job fills is left out. */
export function jobTable({ jobs, params, metrics }: JobResults, options: JobTableOptions): string {
  const { sessionEnded, sortedBy = metrics[0], withoutNotes } = options;
  const rankOf = (name: string, rank: number): number => (name === sortedBy ? 0 : rank);
  const ifAny = (has: (job: Job) => unknown, column: Column<Job>): Column<Job>[] => (jobs.some(has) ? [column] : []);
  const columns: Column<Job>[] = [
    figure('job', 0, ({ id }) => String(id)),
    { title: 'state', cell: (job) => jobState(job, sessionEnded).text },
    ...params.map(
      (name, index): Column<Job> => ({
        title: oneLine(name, TITLE_LENGTH),
        cell: (job) => own(job.params, name) ?? UNKNOWN,
        rank: rankOf(name, index),
        wrapTo: TEXT_WIDTH,
      }),
    ),
    ...ifAny(({ host }) => host, { title: 'node', rank: 5, cell: ({ host }) => host ?? UNKNOWN }),
    ...ifAny(
      ({ gpus }) => gpus.length > 0,
      figure('GPU', 5, ({ gpus }) => gpus.join(',') || UNKNOWN),
    ),
    figure('duration', rankOf('duration', 3), (job) => jobTime(job) ?? UNKNOWN),
    ...ifAny(
      ({ progress_percent }) => progress_percent !== null,
      figure('progress', 3, (job) => (job.progress_percent === null ? '' : formatPercent(job.progress_percent))),
    ),
    ...metrics.map((name, index) =>
      figure<Job>(oneLine(name, TITLE_LENGTH), rankOf(name, index + 1), (job) => jobMetric(job, name) ?? UNKNOWN),
    ),
    ...ifAny(
      ({ peak_gpu_memory_mb }) => peak_gpu_memory_mb !== null,
      figure('peak GiB', rankOf('memory', 6), ({ peak_gpu_memory_mb }) => formatGib(peak_gpu_memory_mb)),
    ),
    ...(withoutNotes ? [] : ifAny(jobNote, { title: 'note', cell: jobNote, wrapTo: TEXT_WIDTH })),
  ];
  return table(jobs, columns, options);
}
