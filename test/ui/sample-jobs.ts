// An engine's answers about the jobs of a made-up session.
import type { JobCurves, JobPage, Query } from '../../src/engine/protocol/inspect.js';
import type { Job } from '../../src/engine/protocol/jobs.js';
import type { Snapshot } from '../../src/engine/protocol/snapshot.js';
import { sortJobs, sortNames } from '../../src/engine/store/job-sort.js';
import { times } from './sample-view.js';

/** Of the jobs that have started, each has a lower loss than the one before. Job 2 has diverged. */
const lossOf = (id: number) => (id === 2 ? 4.254e248 : 100 / (100 + id));

/** Jobs end in the order of their ids, and the first ones are the failures. Without `text`, they are a grid. */
export function jobPageOf(
  { sort, around, count }: Query<'jobs'>,
  { samples, state }: Snapshot,
  text?: string,
): JobPage {
  const { failed, cancelled, completed, in_flight, queued } = samples;
  const ended = failed + cancelled + completed;
  const listed = times(Math.min(ended + in_flight + queued, 1000), (id): Job => {
    const hasFailed = id < failed + cancelled;
    const waits = id >= ended + in_flight;
    const started = <Value>(value: Value) => (waits ? null : value);
    return {
      id,
      state: hasFailed ? 'failed' : id < ended ? 'completed' : waits ? 'queued' : 'running',
      params: text === undefined ? { lr: id % 2 ? '1e-3' : '3e-4', seed: String(id >> 1) } : { command: text },
      metrics: waits ? {} : { loss: lossOf(id) },
      gpus: waits ? [] : [id % 2],
      duration_s: started(842),
      peak_gpu_memory_mb: started(31_744),
      error: hasFailed ? { kind: 'cuda_oom', message: text ?? 'CUDA out of memory.' } : null,
      worker: started(`w${id % 2}`),
      attempts: waits ? 0 : 1,
      progress_percent: null,
      waiting: null,
    };
  });
  const names = { params: Object.keys(listed[0]?.params ?? {}), metrics: ['loss'] };
  const jobs = sort ? sortJobs({ ...names, jobs: listed }, sort.name, sort.descending) : listed;
  const present = sort === null && state === 'running' ? Math.min(ended, jobs.length) : 0;
  const middle = around === null ? present : jobs.findIndex(({ id }) => id === around);
  const offset = Math.max(0, Math.min(middle - count / 2, jobs.length - count));
  return {
    ...names,
    sortNames: sortNames(names),
    jobs: jobs.slice(offset, offset + count),
    ends: [...jobs.slice(0, 1), ...jobs.slice(-1)],
    offset,
    total: jobs.length,
  };
}

/** Each loss falls to its last value from three times as much. */
export function curvesOf({ ids, points }: Pick<Query<'curves'>, 'ids' | 'points'>): JobCurves[] {
  const point = (id: number, share: number): [number, number] => [842 * share, lossOf(id) * (1 + 2 * (1 - share) ** 2)];
  return ids.map((id) => ({
    id,
    metrics: [{ name: 'loss', points: times(points, (index) => point(id, index / Math.max(1, points - 1))) }],
  }));
}
