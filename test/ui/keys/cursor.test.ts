import { expect, test } from 'vitest';
import type { View } from '../../../src/ui/state/view.js';
import { footerOf, press, screenOf } from '../driver.js';
import { jobsOn, sampleGpu, sampleSnapshot, sampleView, sized, times } from '../sample-view.js';

const JOBS = sized(80, 24, jobsOn(2));

/** The same dashboard once `count` more samples have ended. */
function later(view: View, count: number): View {
  const samples = view.snapshot?.samples ?? sampleSnapshot().samples;
  const moved = { ...samples, completed: samples.completed + count, queued: samples.queued - count };
  return press('', { ...view, snapshot: sampleSnapshot({ samples: moved }) }).view;
}

test.each([
  ['', /^> w0 /],
  ['j', /^> w1 /],
  ['1', /^> w0 /],
  ['1 j j', /^> +61 +running/],
  ['2 j', /^> 1 H100/],
  ['1 j j 4', /^> w1 /],
])('after "%s" the screen has one cursor', (keys, row) => {
  expect(screenOf(JOBS, keys).match(/^>.*/gm)).toEqual([expect.stringMatching(row)]);
});

test('x on a job names that job, and kills nothing else', () => {
  expect(footerOf(JOBS, '1 j j')).toContain('x kill job 61');
  expect(screenOf(JOBS, '1 j j x')).toContain('Kill job 61 (lr=1e-3 seed=30), running on GPU 1?');
  expect(press('1 j j x y', JOBS).effects).toEqual([{ verb: 'kill-job', sample: 61 }]);
});

test('x on a worker of jobs names its job, so that a late answer cannot end the next one', () => {
  expect(screenOf(JOBS, 'j x')).toMatch(/Kill job (\d+), running on w1\?/);
  expect(press('j x y', JOBS).effects).toEqual([{ verb: 'cancel-sample', sample: JOBS.snapshot?.oldest[1]?.id }]);
});

test.each([
  ['j', 'Kill w1, losing 24 requests in flight?'],
  ['1 j j', 'Kill w1 (running request 5363), losing 24 requests in flight?'],
  ['2 j', 'Kill w1 (on GPU 1), losing 24 requests in flight?'],
])('after "%s", x names the worker at the cursor and kills that one', (keys, question) => {
  expect(screenOf(sampleView(), `${keys} x`)).toContain(question);
  expect(press(`${keys} x y`).effects).toEqual([{ verb: 'kill', worker: 'w1' }]);
});

test('where the cursor has no worker, x says so and kills no other', () => {
  expect(press('1 right j x y').effects).toEqual([expect.stringContaining('Request 2 is not running.')]);
  const spare = sized(80, 24, { gpus: times(3, sampleGpu) });
  expect(press('2 G x y', spare).effects).toEqual([expect.stringContaining('No worker uses GPU 2.')]);
});

test('the selected worker follows the cursor, and a pass through the GPUs leaves it alone', () => {
  expect(['1 j j', '2 j', 'j 2 3', '1 j j k'].map((keys) => press(keys).view.ui.selected)).toEqual([1, 1, 1, 0]);
});

test.each(['', '1', '1 j', '2', '4'])('at 40×20 the footer of jobs offers kill after "%s"', (keys) => {
  expect(footerOf(sized(40, 20, jobsOn(2)), keys)).toContain('x kill');
});

test('the selection stays on its sample while the list moves, and after the sample has left it', () => {
  const chosen = press('1 j j j j').view;
  expect(screenOf(later(chosen, 2))).toMatch(/#5364 .*\n> +#5365 /);
  expect(press('c y', later(chosen, 2)).effects).toEqual([{ verb: 'cancel-sample', sample: 5365 }]);
  const gone = later(chosen, 500);
  expect(screenOf(gone)).toMatch(/#5365 has left this list.*> +#5365 +done +w1 +1.18 s +128 /s);
  expect(press('c y', gone).effects).toEqual(['Request 5365 has already ended.']);
  const outdated = later(press('c', chosen).view, 500);
  expect(screenOf(outdated)).toContain('Request 5365 is no longer in flight');
  expect(press('y', outdated).effects).toEqual([]);
});

test('going through the ended samples skips and repeats none, however fast more end', () => {
  let view = press('1 left left j').view;
  const first = view.ui.sample?.row.id ?? 0;
  for (let step = 1; step <= 220; step++) {
    view = press('j', later(view, 15)).view;
    expect(view.ui.sample?.row.id).toBe(first - step);
  }
  expect(screenOf(view)).toContain('not updating');
  expect(screenOf(view, 'f')).toContain('#8661');
});
