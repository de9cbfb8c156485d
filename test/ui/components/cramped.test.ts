import fc from 'fast-check';
import { renderToString } from 'ink';
import { createElement } from 'react';
import { expect, test } from 'vitest';
import type { Snapshot } from '../../../src/engine/protocol/snapshot.js';
import { PaneFrame } from '../../../src/ui/components/common/pane-frame.js';
import { Picker } from '../../../src/ui/components/picker.js';
import { layoutOf } from '../../../src/ui/layout/layout.js';
import { placeOf } from '../../../src/ui/state/layout.js';
import { footerOf, press, screenOf } from '../driver.js';
import { plain } from '../render.js';
import { jobsOn, sampleGpu, sampleSnapshot, sampleStage, sampleWorker, sized, times } from '../sample-view.js';

const simulated = (count: number) => times(count, (index) => ({ ...sampleGpu(index), simulated: true }));
const JOBS: Partial<Snapshot> = {
  target: 'command',
  elapsed_s: 198,
  workers: times(3, sampleWorker),
  gpus: [],
  sampler: { state: 'unavailable', reason: 'the driver cannot be loaded, '.repeat(4) },
  samples: { planned: 200, queued: 136, in_flight: 3, completed: 33, failed: 24, cancelled: 4 },
};

/** How many rows a border says are out of sight. */
function hiddenBy(border: string): number {
  const [, from, to = from, total] = /(\d+)(?:–(\d+))? of (\d+)(?! up|\d)/.exec(border) ?? [];
  if (total) return Number(total) - (Number(to) - Number(from) + 1);
  return Number(/\+\d+|\d+(?= more)/.exec(border) ?? 0);
}

test('a border says that its list is cut, whatever its width, title and notes', () => {
  const words = fc.nat(40).map((length) => 'x'.repeat(length));
  const property = fc.property(fc.integer({ min: 3, max: 90 }), words, words, fc.nat(99), fc.nat(99), (...drawn) => {
    const [width, title, note, count, hidden] = drawn;
    const box = { columns: width, rows: 0, focused: false };
    const shown = { first: 0, count, total: count + hidden };
    const border = renderToString(createElement(PaneFrame, { box, title, notes: [{ value: note }], shown }), box);
    expect(hiddenBy(plain(border)), border).toBe(hidden);
  });
  fc.assert(property, { seed: 1, numRuns: 150 });
});

test('at any size, each list has all of its rows on the screen or counted in its border', () => {
  const counts = fc.tuple(fc.integer({ min: 1, max: 16 }), fc.integer({ min: 2, max: 12 }));
  const sizes = fc.tuple(fc.integer({ min: 14, max: 64 }), fc.integer({ min: 8, max: 30 }));
  const property = fc.property(sizes, counts, fc.constantFrom('', '2 G', 'x', '7'), (size, [gpus, count], keys) => {
    const view = sized(...size, {
      gpus: simulated(gpus),
      workers: times(count, sampleWorker),
      stages: times(count, (stage) => sampleStage(stage, stage + 1)),
      warnings: times(count, () => ({ code: 'client_lag', message: '' })),
    });
    const lists = {
      2: [/71%/g, gpus],
      3: [/^[> ] ?w\d/gm, count],
      6: [/^warning/gm, count],
      7: [/^[✓○]/gm, count],
    } as const;
    for (const pane of screenOf(view, keys).split(/^(?=[─━] \d )/m)) {
      const [border = '', ...rows] = pane.split('\n');
      const [mark, total] = lists[Number(/^[─━] (\d)/.exec(border)?.[1]) as 2] ?? [];
      if (mark) expect((rows.join('\n').match(mark)?.length ?? 0) + hiddenBy(border), pane).toBe(total);
    }
  });
  fc.assert(property, { seed: 1, numRuns: 50 });
});

test('a cut list of GPUs is still marked as simulated, and a list of samples or details says where it stands', () => {
  const gpus = sized(30, 7, { gpus: simulated(16) }, { pane: 'gpus' });
  expect(screenOf(gpus)).toMatch(/GPUs ━+ 7 more {2}simulated/);
  expect(screenOf(sized(30, 24), '1')).toMatch(/Queue ━+ 1–\d+ of 47/);
  expect(screenOf(sized(30, 24), '1 right enter')).toMatch(/Request 2 ━+ (\d+ more|\+\d+) +failed/);
});

test('ASCII names the arrow keys', () => {
  const view = { ...sized(80, 60), ascii: true };
  expect(footerOf(view, '5')).toMatch(/up\/dn scroll +lt\/rt time/);
  expect(screenOf(view, '?')).toMatch(/up\/dn k j +select.*lt\/rt +change/s);
  expect(screenOf({ ...view, notice: { tone: 'refused', text: 'Press ← or →.' } })).toContain('Press Left or Right.');
});

test.each(['1', '1 j'])('with jobs at 80×24, %s leaves room for the workers and the log', (keys) => {
  const { view } = press(keys, sized(80, 24, JOBS));
  const [gpus, workers, log] = (['gpus', 'workers', 'log'] as const).map((name) => placeOf(layoutOf(view), name));
  expect([gpus?.rows, workers?.rows]).toEqual([1, 2]);
  expect(log?.rows).toBeGreaterThanOrEqual(2);
  // The table leaves none of its rows empty.
  expect(screenOf(view)).not.toContain('\n\n');
});

test.each([1, 2, 3])('the pace of jobs on %d workers stands above their list', (count) => {
  expect(screenOf(sized(80, 24, jobsOn(count)))).toMatch(/1 Jobs.*10.0 jobs\/min.*\n +job +state/);
});

test('a summary of the queue takes no more rows than it fills', () => {
  const warnings = times(12, () => ({ code: 'client_lag', message: 'word '.repeat(30) }));
  expect(screenOf(sized(80, 24, { warnings }), '6')).toMatch(/latency p50.*\n─ 2 GPUs/);
});

test('30 columns keep every answer, the way back and the errors', () => {
  expect(screenOf(sized(30, 24), 'ctrl-c')).toMatch(/now\?\nd detach {2}s stop {2}c cancel\nn stay$/);
  expect(footerOf(sized(30, 24), '1 right enter')).toContain('esc back');
  expect(screenOf(sized(30, 24), '1 right')).toMatch(/# error\n +#2 http_500: Tell me/);
});

test.each([30, 80])('at %d columns the footer names a worker that is out of sight', (columns) => {
  const view = sized(columns, 24);
  expect(footerOf(view)).not.toContain('w0');
  for (const keys of ['2 z', '5', '?', '1 enter']) expect(footerOf(view, keys)).toContain('x kill w0');
  for (const keys of ['1 j j enter', '1 enter right']) {
    expect(screenOf(view, keys)).toMatch(/worker w1.*x kill w1/s);
    expect(press(`${keys} p`, view).effects).toEqual([{ verb: 'pause', worker: 'w1' }]);
  }
});

test('an interrupted session has its pace, and says which jobs were not run', () => {
  const view = sized(80, 24, { ...JOBS, state: 'interrupted' }, { browse: true });
  expect(screenOf(view)).toMatch(/33\/200 done +24 failed +4 cancelled +136 not run.*10.0 jobs\/min/s);
  expect(screenOf(view, '1 z j G')).toMatch(/> +199 +not run/);
});

test.each([2, 6, 24])('the picker keeps the selected session in sight in %d rows', (rows) => {
  const sessions = times(30, (index) => sampleSnapshot({ session: `run-${index}` }));
  const props = { sessions, selected: 27, size: { columns: 40, rows }, hints: [], ascii: false };
  const screen = plain(renderToString(createElement(Picker, props), props.size));
  expect(screen.split('\n').length).toBeLessThan(rows);
  expect(screen).toMatch(/^> +run-27 /m);
});
