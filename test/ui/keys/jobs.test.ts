import { expect, test } from 'vitest';
import { footerOf, press, screenOf } from '../driver.js';
import { jobsOn, sampleSnapshot, sized } from '../sample-view.js';

/** Jobs 0 to 26 have failed, and 27 to 59 are done. `1 j` selects job 60, which runs, and job 62 is the first that waits. */
const JOBS = sized(80, 24, jobsOn(2));

test.each([
  ['1 j j j K J F', ['earlier', 'later', 'first'].map((to) => ({ verb: 'move-job', sample: 62, to }))],
  ['1 j j j x y', [{ verb: 'remove-job', sample: 62 }]],
  ['1 j c y', [{ verb: 'kill-job', sample: 60 }]],
  ['1 j a y', [{ verb: 'requeue-job', sample: 60 }]],
  ['1 j a n x n', []],
  ['1 g a', [{ verb: 'retry-sample', sample: 0 }]],
  ['1 j F', ['Job 60 has started. Only a waiting job can be moved.']],
  ['1 j k x', ['Job 59 has already ended.']],
  ['1 j k a', [expect.stringContaining('Job 59 is done.')]],
  ['1 G a', ['Job 199 is already in the queue.']],
  ['1 j j j 4 K', ['The cursor is not on a job. Press 1, then ↓.']],
  ['O', [expect.stringContaining('Press o')]],
  ['4 z o', ['The table of jobs is not on the screen. Press 1.']],
])('"%s" acts on the job at the cursor, or says why not', (keys, effects) => {
  expect(press(keys, JOBS).effects).toEqual(effects);
});

test('the keys of jobs are refused where there are none, and by a read-only dashboard, which still sorts', () => {
  expect(press('o F').effects).toEqual(['This session has no jobs to sort.', 'This session has no queue of jobs.']);
  const { effects, view } = press('1 G F o', sized(80, 24, jobsOn(2), { readOnly: true }));
  expect([effects, view.ui.jobSort?.name]).toEqual([[expect.stringContaining('read-only')], 'loss']);
});

test('the questions and the footer name the job', () => {
  expect(screenOf(JOBS, '1 j a')).toContain('End job 60 (lr=3e-4 seed=30) and put it back in the queue?');
  expect(screenOf(JOBS, '1 j j j x')).toContain('Remove job 62 (lr=3e-4 seed=31) from the queue?');
  expect(footerOf(JOBS, '1 j j j')).toMatch(/x remove job 62.*K\/J move +F first/);
});

test('a job that starts while the question is open is not removed', () => {
  const started = { ...press('1 j j j x', JOBS).view, snapshot: sampleSnapshot(jobsOn(3)) };
  expect(screenOf(started)).toContain('Job 62 is no longer waiting, so nothing will be done.');
  expect(press('y', started).effects).toEqual([]);
});

test('o goes through the columns and back to the order of the queue, and the cursor stays on its job', () => {
  expect(screenOf(JOBS, 'o')).toMatch(/1–\d+ of 200 +sorted by loss.*\n.*loss↑.*\n +61 +running/);
  expect(screenOf(JOBS, 'o O')).toMatch(/sorted by loss, descending.*\n.*loss↓.*\n +27 +done/);
  expect(press('1 right right left left', JOBS).view.ui.jobSort).toBeNull();
  for (const keys of ['o', 'o O', 'o o', 'left']) expect(screenOf(JOBS, `1 j k ${keys}`)).toMatch(/^> +59 +done/m);
});

test('the cursor reaches every job across the pages, and f lets go of it', () => {
  let { view } = press('1 g', JOBS);
  for (let id = 1; id < 200; id++) {
    view = press('j', view).view;
    expect(view.ui.job?.id).toBe(id);
  }
  expect(screenOf(view, 'f')).toMatch(/60 +running.*^> w\d/ms);
});
