import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import type { Attempt } from '../../../src/engine/protocol/attempt.js';
import { NO_QUEUE, type QueueFacts } from '../../../src/engine/protocol/inspect.js';
import { jobsCsv } from '../../../src/engine/report/jobs-csv.js';
import { JobTable, readJobs } from '../../../src/engine/store/job-table.js';
import { openForWriting } from '../../../src/engine/store/schema.js';
import { type Batch, batchWriter } from '../../../src/engine/store/writer.js';
import { job, opening, printed, recorded } from '../report/html/record.js';

const FAILED = { error: { kind: 'exit_1', message: 'no' } };

function open(batch: Partial<Batch>) {
  const db = openForWriting(join(recorded(batch), 'events.db'));
  onTestFinished(() => void db.close());
  return db;
}

function running(sample: number, fromMs: number): Attempt {
  return { ...job(sample, fromMs, 0), end: null };
}

test('a job has the figures of its last attempt only, and warm-up is no job', () => {
  const db = open({
    attempts: [job(-1, 0, 5), job(0, 10, 100, FAILED), { ...job(0, 200, 1500), attempt: 2, gpus: [1, 3] }],
    metrics: [printed(0, 50, { early: 1 }), printed(0, 300, { loss: 0.5, grad: null })],
    observations: [
      { type: 'job-memory', sample: 0, attempt: 1, gpuMemoryMb: 9000 },
      { type: 'job-memory', sample: 0, attempt: 2, gpuMemoryMb: 2000 },
    ],
  });
  expect(readJobs(db, false).jobs).toEqual([
    {
      id: 0,
      state: 'completed',
      params: { line: 'in' },
      metrics: { loss: 0.5, grad: null },
      gpus: [1, 3],
      duration_s: 1.5,
      peak_gpu_memory_mb: 2000,
      error: null,
      worker: 'w0',
      attempts: 2,
      progress_percent: null,
      waiting: null,
      stalled: false,
    },
  ]);
});

test('an unended job runs only if the live run started it, and a failed one waits if it will be retried', () => {
  const db = open({
    events: [...opening(), ...opening(1000)],
    attempts: [running(0, 10), running(1, 1010), job(2, 1010, 5, FAILED), job(3, 1010, 5, FAILED)],
    jobs: [{ sample: 4, rank: 4, input: '{"lr":"1"}', request: null }],
  });
  const states = (live: boolean, queue: Partial<QueueFacts> = {}) =>
    readJobs(db, live, { ...NO_QUEUE, ...queue }).jobs.map(({ state, error }) => error?.kind ?? state);
  expect(states(true, { upcoming: [{ sample: 2, attempt: 2 }] })).toEqual([
    'interrupted',
    'running',
    'queued',
    'exit_1',
    'queued',
  ]);
  expect(states(true, { leftOut: [[3, 4]] }).slice(3)).toEqual(['exit_1', 'not_run']);
  expect(states(false)).toEqual(['interrupted', 'interrupted', 'exit_1', 'exit_1', 'queued']);
});

test('an update finds an ending and a peak that was raised in place', () => {
  const peak = (gpuMemoryMb: number) => [{ type: 'job-memory' as const, sample: 0, attempt: 1, gpuMemoryMb }];
  const db = open({ attempts: [running(0, 0)], observations: peak(100) });
  const table = new JobTable(db, true);
  table.update(NO_QUEUE);
  expect(table.update(NO_QUEUE)).toEqual({ moved: false, changed: false });
  batchWriter(db)({ attempts: [job(0, 0, 5)], observations: peak(700), jobs: [], events: [], metrics: [] });
  expect(table.update(NO_QUEUE).changed).toBe(true);
  expect(table.records.get(0)).toMatchObject({ status: 'completed', peakMb: 700 });
});

test('parameters stay text, and in CSV they neither run as formulas nor take the name of another column', () => {
  const input = '{"id":12345678901234567890,"shift":-1,"note":"=1+1,\\"x\\"","list":[1]}';
  const db = open({
    attempts: [{ ...job(0, 0, 2000), input, gpus: [0, 1] }],
    metrics: [printed(0, 1, { shift: null })],
  });
  expect(jobsCsv(readJobs(db, false)).split('\n')).toEqual([
    'id,state,params.id,shift,note,list,metrics.shift,gpus,duration_s,peak_gpu_memory_mb,error_kind,error,waiting',
    `0,completed,12345678901234567890,-1,"'=1+1,""x""",[1],nan,"0,1",2,,,,`,
  ]);
});
