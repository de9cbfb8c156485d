import { expect, test } from 'vitest';
import type { Job } from '../../../src/engine/protocol/jobs.js';
import { namesIn, sortJobs, sortNames } from '../../../src/engine/store/job-sort.js';

function order(parts: Partial<Job>[], name: string, descending = false) {
  const jobs = parts.map((part, id) => ({ id, state: 'completed', params: {}, metrics: {}, ...part }) as Job);
  return sortJobs({ jobs, params: namesIn(jobs, 'params'), metrics: namesIn(jobs, 'metrics') }, name, descending).map(
    ({ id }) => id,
  );
}

test('jobs without a value go last in both directions, and equal ones keep their order', () => {
  const jobs = [{}, { loss: 10 }, { loss: null }, { loss: 9 }, { loss: -1 }, { loss: 9 }].map((metrics) => ({
    metrics: metrics as Job['metrics'],
  }));
  expect(order(jobs, 'loss')).toEqual([4, 3, 5, 1, 0, 2]);
  expect(order(jobs, 'loss', true)).toEqual([1, 3, 5, 4, 0, 2]);
});

test('by a metric, jobs that were cut short follow the others in both directions', () => {
  const jobs: Partial<Job>[] = [
    { state: 'completed' },
    { state: 'cancelled', metrics: { loss: 1 } },
    { state: 'completed', metrics: { loss: 3 } },
    { state: 'failed', metrics: { loss: 9 } },
    { state: 'running', metrics: { loss: 4 } },
    { state: 'queued', metrics: { loss: 2 } },
  ];
  expect(order(jobs, 'loss')).toEqual([2, 4, 1, 5, 3, 0]);
  expect(order(jobs, 'loss', true)).toEqual([4, 2, 3, 5, 1, 0]);
});

test('parameters sort as numbers where they are numbers, and before any text', () => {
  const jobs = ['step-10', '', '1e-3', '10', 'step-2', '3e-4', '9'].map((x) => ({ params: { x } }));
  expect(order(jobs, 'x')).toEqual([5, 2, 6, 3, 4, 0, 1]);
});

test('a metric hides a parameter of its name, which hides a field', () => {
  const jobs = [
    { duration_s: 1, params: { duration: '2', x: '1' }, metrics: { x: 2 } },
    { duration_s: 2, params: { duration: '1', x: '2' }, metrics: { x: 1 } },
  ];
  expect([order(jobs, 'x'), order(jobs, 'duration')]).toEqual([
    [1, 0],
    [1, 0],
  ]);
  expect(sortNames({ metrics: ['x'], params: ['duration', 'x'] })).toEqual(['x', 'duration', 'id', 'memory', 'state']);
});

test('fields sort too, and a name that every object inherits is no value', () => {
  expect(order([{ duration_s: null }, { duration_s: 10 }, { duration_s: 2 }], 'duration')).toEqual([2, 1, 0]);
  expect(order([{}, { params: { constructor: 'a' } }], 'constructor')).toEqual([1, 0]);
});
