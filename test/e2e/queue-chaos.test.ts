import { setTimeout as sleep } from 'node:timers/promises';
import fc from 'fast-check';
import { expect, onTestFailed, test } from 'vitest';
import { chaosSequences } from '../support/chaos.js';
import { CompetingQueues, GPUS, type JobOrder, QUEUES } from '../support/competing-queues.js';
import { breachesOf } from '../support/queue-rules.js';

const gpu = fc.constantFrom(...GPUS);
const job = fc.record({
  gpus: fc.constantFrom(1, 1, 2),
  memoryMb: fc.constantFrom(null, null, 30 * 1024, 45 * 1024),
  /** A beat is 50 ms, so the longest jobs run until they are ended or the sequence is over. */
  beats: fc.constantFrom(2, 8, 25, 1000),
  exitCode: fc.constantFrom(0, 0, 0, 0, 0, 3),
});
const order = fc.constantFrom<JobOrder[]>(
  ...(['kill-job', 'remove-job', 'requeue-job'] as const).map((verb) => ({ verb })),
  ...(['first', 'later'] as const).map((to) => ({ verb: 'move-job' as const, to })),
);
const add = fc.record({ job, first: fc.boolean(), back: fc.option(fc.nat(2), { freq: 2 }) });
const step = fc.record({
  queue: fc.constantFrom(...QUEUES),
  action: fc.oneof(
    { weight: 4, arbitrary: fc.record({ verb: fc.constant('add'), add }) },
    { weight: 5, arbitrary: fc.record({ verb: fc.constant('order'), order, pick: fc.nat(5) }) },
    { weight: 5, arbitrary: fc.record({ verb: fc.constantFrom('fill', 'fill', 'free', 'lend', 'lend'), gpu }) },
    { weight: 3, arbitrary: fc.record({ verb: fc.constantFrom('resume', 'crash', 'continue') }) },
  ),
  /** The next step follows after this time, or with `null` once this one has been answered. */
  gapMs: fc.constantFrom(null, null, 0, 40, 200),
});
const sequence = fc.record({
  filled: fc.subarray(GPUS, { maxLength: 2 }),
  rows: fc.array(job, { minLength: 3, maxLength: 6 }),
  first: job,
  steps: fc.array(step, { minLength: 10, maxLength: 18, size: 'max' }),
});

type Step = typeof step extends fc.Arbitrary<infer Value> ? Value : never;

async function act(queues: CompetingQueues, { queue, action }: Step): Promise<void> {
  switch (action.verb) {
    case 'add':
      return queues.add(queue, action.add.job, action.add.first, action.add.back);
    case 'order':
      return queues.orderJob(queue, action.order, action.pick);
    case 'lend':
      return queues.lend(queue, action.gpu);
    case 'fill':
    case 'free':
      return queues[action.verb](action.gpu);
    default:
      return queues[action.verb](queue);
  }
}

test.each(chaosSequences(sequence, 2))(
  'queue sequence %#: no job is lost or repeated, no GPU is double-booked, and nothing is left',
  async ({ filled, rows, first, steps }) => {
    const queues = new CompetingQueues();
    onTestFailed(() => console.error(JSON.stringify({ filled, rows, first, steps })));
    await queues.start(filled, rows, first);
    const actions = [];
    for (const each of steps) {
      const action = act(queues, each).catch((error) => error);
      actions.push(action);
      await (each.gapMs === null ? action : sleep(each.gapMs));
    }
    for (const error of await Promise.all(actions)) if (error) throw error;
    await queues.finish();
    await queues.box.expectNothingLeft();
    const evidence = queues.evidence();
    expect(breachesOf(evidence), JSON.stringify([evidence.runs, evidence.notes])).toEqual([]);
  },
);
