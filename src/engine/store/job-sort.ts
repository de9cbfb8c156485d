import type { Job } from '../protocol/jobs.js';
import { asNumber, own } from '../util/values.js';
import type { JobResults } from './job-table.js';

/** A number sorts before any text. `partial` is the last value of a job that was cut short, and `null` is unknown. */
export type SortKey = number | string | { partial: number } | null;

const FIELDS: Record<string, (job: Job) => SortKey> = {
  id: ({ id }) => id,
  duration: ({ duration_s }) => duration_s,
  memory: ({ peak_gpu_memory_mb }) => peak_gpu_memory_mb,
  state: ({ state }) => state,
};

/** Returns the names of the jobs' params or metrics, in the order of their first appearance. */
export function namesIn(jobs: readonly Job[], part: 'params' | 'metrics'): string[] {
  const names = new Set<string>();
  for (const job of jobs) for (const name in job[part]) names.add(name);
  return [...names];
}

/** Returns what `sortJobs` accepts. If a name has several meanings, the first counts. */
export function sortNames({ metrics, params }: { metrics: Iterable<string>; params: Iterable<string> }): string[] {
  return [...new Set([...metrics, ...params, ...Object.keys(FIELDS)])];
}

/**
 * Sorts by a metric, a param or a field. In both directions, equal values keep their order and unknown ones go last. By a
 * metric, jobs that were cut short follow those that completed or still run, so that none of them passes for the best.
 */
export function sortJobs(results: JobResults, name: string, descending = false): Job[] {
  const keys = results.jobs.map(keyReader(results, name));
  const order = keys.map((_, index) => index).sort((a, b) => compareKeys(keys[a] ?? null, keys[b] ?? null, descending));
  return order.map((index) => results.jobs[index] as Job);
}

export function compareKeys(a: SortKey, b: SortKey, descending: boolean): number {
  if (a === b) return 0;
  if (a === null || b === null) return a === null ? 1 : -1;
  if (typeof a === 'object') return typeof b === 'object' ? compareKeys(a.partial, b.partial, descending) : 1;
  if (typeof b === 'object') return -1;
  return (typeof a === typeof b ? a < b : typeof a === 'number') === descending ? 1 : -1;
}

export function keyReader(names: { metrics: string[]; params: string[] }, name: string): (job: Job) => SortKey {
  if (names.metrics.includes(name)) return (job) => metricKey(job, name);
  if (names.params.includes(name)) return ({ params }) => paramKey(own(params, name) ?? '');
  return own(FIELDS, name) ?? (() => null);
}

function metricKey({ metrics, state }: Job, name: string): SortKey {
  const value = own(metrics, name) ?? null;
  return value === null || state === 'completed' || state === 'running' ? value : { partial: value };
}

/** The digits in a text are padded, so that `step-2` comes before `step-10`. */
function paramKey(text: string): SortKey {
  return text === '' ? null : (asNumber(text) ?? text.replace(/\d+/g, (digits) => digits.padStart(12, '0')));
}
