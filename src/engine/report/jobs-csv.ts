import { anyOnNode } from '../protocol/gpu-places.js';
import type { Job } from '../protocol/jobs.js';
import type { JobResults } from '../store/job-table.js';
import { asNumber, own } from '../util/values.js';
import { csvCell } from './csv-cell.js';

type Column = [name: string, cell: (job: Job) => string];

const LEADING: Column[] = [
  ['id', ({ id }) => String(id)],
  ['state', ({ state }) => state],
];
const HOST: Column = ['host', ({ host }) => csvCell(host ?? null)];
const TRAILING: Column[] = [
  ['gpus', ({ gpus }) => csvCell(gpus.length > 1 ? gpus.join(',') : (gpus[0] ?? null))],
  ['duration_s', ({ duration_s }) => csvCell(duration_s)],
  ['peak_gpu_memory_mb', ({ peak_gpu_memory_mb }) => csvCell(peak_gpu_memory_mb)],
  ['error_kind', ({ error }) => csvCell(error?.kind ?? null)],
  ['error', ({ error }) => csvCell(error?.message ?? null)],
  ['waiting', ({ waiting }) => csvCell(waiting)],
];

/** Returns a heading and a line for each job. A name that another column has taken gets `params.` or `metrics.` before it. */
export function jobsCsv({ jobs, params, metrics }: JobResults): string {
  const trailing = anyOnNode(jobs) ? [HOST, ...TRAILING] : TRAILING;
  const taken = new Set([...LEADING, ...trailing].map(([name]) => name));
  const unique = (part: 'params' | 'metrics', name: string): string => {
    const title = taken.has(name) ? unique(part, `${part}.${name}`) : name;
    taken.add(title);
    return title;
  };
  const columns: Column[] = [
    ...LEADING,
    ...params.map((name): Column => [unique('params', name), (job) => paramCell(own(job.params, name))]),
    ...metrics.map((name): Column => [unique('metrics', name), (job) => metricCell(own(job.metrics, name))]),
    ...trailing,
  ];
  const lines = jobs.map((job) => columns.map(([, cell]) => cell(job)).join(','));
  return [columns.map(([name]) => csvCell(name)).join(','), ...lines].join('\n');
}

/** A number such as -1 starts like a formula, but needs no guard. */
function paramCell(text: string | undefined): string {
  return text !== undefined && asNumber(text) !== undefined ? text.trim() : csvCell(text ?? null);
}

function metricCell(value: number | null | undefined): string {
  return value === null ? 'nan' : csvCell(value ?? null);
}
