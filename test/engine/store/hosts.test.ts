import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import { jobVariables, workerVariables } from '../../../src/engine/hooks/variables.js';
import { sampleTimings } from '../../../src/engine/metrics/timings.js';
import type { Attempt } from '../../../src/engine/protocol/attempt.js';
import { jobsCsv } from '../../../src/engine/report/jobs-csv.js';
import { outputLine } from '../../../src/engine/report/write-report.js';
import { readJobs } from '../../../src/engine/store/job-table.js';
import { SampleLookup } from '../../../src/engine/store/sample-lookup.js';
import { readSamples } from '../../../src/engine/store/sample-reader.js';
import { type Db, openExisting, openForWriting } from '../../../src/engine/store/schema.js';
import { batchWriter } from '../../../src/engine/store/writer.js';
import { sampleSnapshot } from '../../ui/sample-view.js';
import { job, recorded } from '../report/html/record.js';

const ON_NODE: Attempt = { ...job(1, 0, 100), host: 'n2', gpus: ['n2:0', 'n2:3'] };

function closedLater(db: Db): Db {
  onTestFinished(() => void db.close());
  return db;
}

function outputsOf(db: Db): Record<string, unknown>[] {
  return Array.from(readSamples(db), (sample) => JSON.parse(outputLine(sample, sampleTimings(sample))));
}

test('a job on a node has its host, and the indexes of its GPUs there', () => {
  const db = closedLater(openExisting(join(recorded({ attempts: [ON_NODE] }), 'events.db')));
  const results = readJobs(db, false);
  expect(results.jobs).toMatchObject([{ host: 'n2', gpus: [0, 3] }]);
  expect(jobsCsv(results)).toMatch(/,host,gpus,.*\n.*,n2,"0,3",/);
  expect(outputsOf(db)).toMatchObject([{ host: 'n2' }]);
  expect(new SampleLookup(db, false).detail(1)?.attempts).toMatchObject([{ host: 'n2' }]);
});

test('a file of format 3 is read as it is, and takes hosts once it is migrated', () => {
  const path = join(recorded({ attempts: [job(0, 0, 100)] }), 'events.db');
  const old = closedLater(openExisting(path));
  old.exec(
    `${['host', 'timing_source', 'merged_chunks', 'merged_first_chunks'].map((name) => `ALTER TABLE attempts DROP COLUMN ${name};`).join('')} PRAGMA user_version = 3;`,
  );
  expect(readJobs(old, false).jobs[0]).not.toHaveProperty('host');
  expect(jobsCsv(readJobs(old, false))).not.toContain('host');
  const db = closedLater(openForWriting(path));
  batchWriter(db)({ attempts: [ON_NODE], jobs: [], events: [], observations: [], metrics: [] });
  expect(outputsOf(db).map((line) => Object.hasOwn(line, 'host'))).toEqual([false, true]);
  expect(readJobs(db, false).jobs.map(({ host }) => host)).toEqual([undefined, 'n2']);
});

test('a hook is told the node of the failure, and plain indexes', () => {
  const facts = sampleSnapshot({ host: 'login' });
  expect(jobVariables(facts, ON_NODE)).toMatchObject({ BENCHTOP_HOST: 'n2', BENCHTOP_GPUS: '0,3' });
  expect(jobVariables(facts, job(0, 0, 1)).BENCHTOP_HOST).toBe('login');
  expect(workerVariables({ ...facts, workers: [{ id: 'w1', host: 'n3' }] }, 'w1', '').BENCHTOP_HOST).toBe('n3');
});
