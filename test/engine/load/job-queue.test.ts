import fc from 'fast-check';
import { expect, test } from 'vitest';
import { JobQueue, type JobQueueStart, type Move } from '../../../src/engine/load/job-queue.js';

function queueOf(planned: number, start: Partial<JobQueueStart> = {}) {
  const empty = {
    toRun: null,
    unsuccessful: [],
    ranks: new Map(),
    after: new Map(),
    unfit: new Map(),
    retries: 0,
    maxDurationMs: null,
  };
  return new JobQueue({ planned, ...empty, ...start });
}

const upcoming = (queue: JobQueue) => [...queue.upcoming()].map(({ sample }) => sample);

function startNext(queue: JobQueue) {
  const [next] = queue.upcoming();
  if (next) queue.take(next);
  return next;
}

test('the queue keeps the order of a plain list, and its ranks give that order again after a crash', () => {
  const step = fc.record({
    verb: fc.constantFrom('add', 'add-first', 'start', 'remove', 'first', 'earlier', 'later'),
    pick: fc.nat(20),
  });
  const property = fc.property(fc.nat(5), fc.array(step, { maxLength: 40, size: 'max' }), (planned, steps) => {
    const queue = queueOf(planned);
    const list = Array.from({ length: planned }, (_, id) => id);
    for (const { verb, pick } of steps) {
      const place = pick % list.length;
      const id = list[place];
      if (verb === 'add') list.push(queue.add(false, null));
      else if (verb === 'add-first') list.unshift(queue.add(true, null));
      else if (verb === 'start') expect(startNext(queue)?.sample).toBe(list.shift());
      else if (id !== undefined) {
        list.splice(place, 1);
        if (verb === 'remove') queue.remove(id);
        else {
          queue.move(id, verb as Move);
          list.splice(verb === 'first' ? 0 : Math.max(0, place + (verb === 'earlier' ? -1 : 1)), 0, id);
        }
      }
      expect(upcoming(queue)).toEqual(list);
    }
    const toRun = list.toSorted((a, b) => a - b).map((sample) => ({ sample, attempt: 1 }));
    const ranks = new Map(list.map((id) => [id, queue.rankOf(id)]));
    expect(upcoming(queueOf(queue.planned, { toRun, ranks }))).toEqual(list);
  });
  fc.assert(property, { seed: 1, numRuns: 300 });
});

test('a requeued job takes its old place with its next attempt, behind a job that was put first', () => {
  const queue = queueOf(3);
  startNext(queue);
  queue.add(true, null);
  queue.rerun(0, 1, 0);
  expect([...queue.upcoming()]).toMatchObject([3, 0, 1, 2].map((sample) => ({ sample, attempt: sample ? 1 : 2 })));
});

test('a job waits for the one that it was added after, and cannot run once that has failed', () => {
  const queue = queueOf(2);
  const [afterGood, afterBad] = [queue.add(true, 0), queue.add(true, 1)];
  expect([startNext(queue)?.sample, startNext(queue)?.sample, upcoming(queue)]).toEqual([0, 1, []]);
  queue.ended({ sample: 0, status: 'completed' });
  expect([upcoming(queue), queue.nextUnrunnable()]).toEqual([[afterGood], null]);
  queue.ended({ sample: 1, status: 'failed' });
  expect([upcoming(queue), queue.nextUnrunnable()]).toEqual([
    [afterGood],
    { sample: afterBad, error: { kind: 'dependency_failed', message: 'job 1 had not succeeded' } },
  ]);
});
