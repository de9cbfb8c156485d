import { anyOnNode } from '../../protocol/gpu-places.js';
import type { Job } from '../../protocol/jobs.js';
import type { Report } from '../../protocol/report.js';
import { describePreview } from '../../report/summary-lines.js';
import { namesIn } from '../../store/job-sort.js';
import { formatGib, formatLatency, formatMetricValue, UNKNOWN } from '../../util/format.js';
import { code, codeInTable } from '../../util/markdown.js';
import { own } from '../../util/values.js';
import { stateWord } from '../../wording/job-state.js';
import { type Column, table } from './table.js';

const NAMES_SHOWN = 8;
const CELL_LENGTH = 100;

/** Returns the top of the table of jobs, with their params and metrics. */
export function jobSections({ jobs }: Report): string[] {
  if (jobs === undefined) return [];
  const { first, metrics } = jobs;
  const param = (name: string): Column<Job> => ({
    title: codeInTable(name),
    text: true,
    cell: ({ params }) => codeInTable(own(params, name) ?? null, CELL_LENGTH),
  });
  const metric = (name: string): Column<Job> => ({
    title: codeInTable(name),
    cell: (job) => metricCell(own(job.metrics, name)),
  });
  const node: Column<Job> = { title: 'node', text: true, cell: ({ host }) => codeInTable(host ?? null) };
  return [
    table(first, [
      { title: 'Job', cell: ({ id }) => String(id) },
      { title: 'state', text: true, cell: (job) => stateWord(job, true) },
      ...namesIn(first, 'params').slice(0, NAMES_SHOWN).map(param),
      ...metrics.slice(0, NAMES_SHOWN).map(metric),
      ...(anyOnNode(first) ? [node] : []),
      { title: 'duration', cell: ({ duration_s }) => formatLatency(duration_s === null ? null : 1000 * duration_s) },
      { title: 'peak GiB', cell: ({ peak_gpu_memory_mb }) => formatGib(peak_gpu_memory_mb) },
    ]),
    describePreview(jobs, code),
  ];
}

function metricCell(value: number | null | undefined): string {
  if (value === undefined) return UNKNOWN;
  return value === null ? 'nan' : formatMetricValue(value);
}
