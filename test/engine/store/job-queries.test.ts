import { mkdtempSync, rmSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, onTestFinished, test } from 'vitest';
import type { Query } from '../../../src/engine/protocol/inspect.js';
import { ChartHistory } from '../../../src/engine/store/chart-history.js';
import { JobHistory } from '../../../src/engine/store/job-history.js';
import { JobPages } from '../../../src/engine/store/job-pages.js';
import { openForWriting } from '../../../src/engine/store/schema.js';

function openStore() {
  const folder = mkdtempSync(join(tmpdir(), 'bt-'));
  const db = openForWriting(join(folder, 'events.db'));
  onTestFinished(() => {
    db.close();
    rmSync(folder, { recursive: true });
  });
  const list = (id: number, rank = id) =>
    db.prepare('INSERT OR REPLACE INTO jobs VALUES (?, ?, ?, NULL)').run([id, rank, `{"lr":"1e-${id}"}`]);
  const run = (id: number, status: string | null, attempt = 1) =>
    db
      .prepare(
        `INSERT OR REPLACE INTO attempts (sample, attempt, row, stage, worker, status, disturbed, planned_ms, issued_ms, input)
         VALUES (?, ?, 0, 0, 'w0', ?, 0, 1000, 1000, ?)`,
      )
      .run([id, attempt, status, `{"lr":"1e-${id}"}`]);
  const print = (id: number, loss: number) =>
    db.prepare(`INSERT OR REPLACE INTO sample_metrics VALUES (?, 2000, '"loss"', ?)`).run([id, String(loss)]);
  return { db, list, run, print };
}

test('the pages of jobs follow the queue, the sort and the cursor while the session changes', () => {
  const { db, list, run, print } = openStore();
  const pages = new JobPages(db, true);
  const ids = (query: Partial<Query<'jobs'>> = {}) =>
    pages.page({ about: 'jobs', sort: null, around: null, count: 10, ...query }).jobs.map(({ id }) => id);
  const by = (name: string, descending = false) => ({ sort: { name, descending } });
  for (let id = 0; id < 5; id++) list(id);
  run(0, null);
  run(1, 'failed');
  expect(ids()).toEqual([1, 0, 2, 3, 4]);
  expect([ids({ count: 2 }), ids({ count: 3, around: 3 })]).toEqual([
    [1, 0],
    [2, 3, 4],
  ]);
  expect(ids(by('lr'))).toEqual([4, 3, 2, 1, 0]);

  list(4, -1);
  list(5);
  expect(ids()).toEqual([1, 0, 4, 2, 3, 5]);
  expect(ids(by('lr'))).toEqual([5, 4, 3, 2, 1, 0]);
  expect(ids({ queue: { upcoming: [{ sample: 1, attempt: 2 }], leftOut: [] } })).toEqual([0, 4, 1, 2, 3, 5]);
  // A reopened session runs only its new job.
  expect(ids({ queue: { upcoming: [], leftOut: [[1, 4]] } })).toEqual([1, 2, 3, 4, 0, 5]);

  run(1, 'completed', 2);
  print(0, 0.5);
  print(1, 0.7);
  expect([ids(by('loss')), ids(by('loss', true))]).toEqual([
    [0, 1, 4, 2, 3, 5],
    [1, 0, 4, 2, 3, 5],
  ]);
  print(0, 0.9);
  expect(ids({ ...by('loss'), count: 2 })).toEqual([1, 0]);
  // A job loses its place when it fails.
  print(0, 0.1);
  expect(ids({ ...by('loss'), count: 2 })).toEqual([0, 1]);
  run(0, 'failed');
  expect(ids({ ...by('loss'), count: 2 })).toEqual([1, 0]);
});

test("a long job's history is thinned evenly and keeps both ends, and a new attempt starts afresh", () => {
  const { db, run } = openStore();
  const history = new JobHistory(db);
  const series = { name: 'loss', unit: null, dimensions: {}, count: 1, non_finite: 0, sum: 0, min: 0, max: 0 };
  run(7, null);
  for (let second = 0; second <= 10_000; second++)
    history.add({ ...series, last: -second, job: { sample: 7, attempt: 1 } }, 1000 + 1000 * second);
  const points = history.read([6, 7], 1000)[0]?.metrics[0]?.points ?? [];
  expect(points.length).toBeLessThanOrEqual(256);
  expect([points[0]?.[0], points.at(-1)]).toEqual([0, [10_000, -10_000]]);
  expect(Math.max(...points.map(([atS], index) => atS - (points[index - 1]?.[0] ?? 0)))).toBeLessThan(300);

  run(7, null, 2);
  expect(history.read([7], 8)).toEqual([]);
});

test('the wait for a reopening stays off the time axis, although the first reading is older than its run', () => {
  const { db } = openStore();
  const event = (atMs: number, type: string) =>
    db.prepare('INSERT INTO events VALUES (?, ?, ?)').run([atMs, type, JSON.stringify({ type })]);
  event(0, 'opened');
  event(10_000, 'ended');
  db.prepare('INSERT INTO readings VALUES (599950, ?)').run([JSON.stringify({ gpus: [], servers: {} })]);
  event(600_000, 'opened');
  event(605_000, 'ended');
  const history = new ChartHistory(db);
  history.catchUp(100);
  expect(history.history(100).span_s).toBe(15);
});
